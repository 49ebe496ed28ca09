/* Rebuilds the world from the store's rows. */
#pragma once

#include "matcher/core/state.h"

bool core_load(struct core *core, const struct snapshot *snapshot, struct error *err);
