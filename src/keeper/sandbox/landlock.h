/* Confines a game with Landlock, where it has no mount namespace. */
#pragma once

#include "keeper/sandbox/place.h"

/* From now on the calling process, which must have no_new_privs, can read all but the hidden
 * paths, and write only to its own folders, the machine's temporary folders and devices. From
 * Linux 6.12 it can signal only its descendants. A kernel without Landlock is no error: the
 * cluster has warned of it. */
bool landlock_confine(const struct start_file *start, const struct place *place, struct error *err);
