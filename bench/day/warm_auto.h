/* The matcher's real core, with `warm: auto` and the manifest's other defaults. Time is simulated,
 * and so is the one cluster, which never runs out of space. Commits and messages take no time. */
#pragma once

#include "outcome.h"

void warm_auto_replay(struct outcome *outcome, const struct traffic *traffic);
