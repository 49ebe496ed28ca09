/* Turns players' pings into an order of regions. */
#pragma once

#include "matcher/core/core.h"

enum {
    LATENCIES_MAX_PLAYERS = 1000,
};

/* `latencies` is {region: milliseconds}, or a list of those. The region whose worst-off player is
 * best off comes first, then the one with the lowest sum. One that a player lacks counts as far. */
bool latencies_rank(struct room_options *options, struct arena *arena, json_t *latencies,
                    struct error *err);
