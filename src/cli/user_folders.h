/* Where Lodge keeps things for the user who runs it, after the XDG Base Directory rules. */
#pragma once

#include "base/arena.h"

/* Each is an absolute path that need not exist, or NULL for a user with no home. */
const char *user_data_folder(struct arena *arena);
const char *user_discovery_folder(struct arena *arena);
