/* Puts secrets' values into a launch's env, at the last moment before it is sent. */
#pragma once

#include "matcher/core/state.h"

/* Replaces the launch's env with a copy in `arena`. */
void secret_env_fill(struct launch *launch, struct arena *arena, const struct core *core,
                     const char *app);
