/* Reads players' pings from a request. */
#pragma once

#include "matcher/core/core.h"

enum {
    LATENCIES_MAX_PLAYERS = 1000,
};

/* `latencies` is {region: milliseconds}, or a list of those. The options keep pointing into it. */
bool latencies_read(struct room_options *options, struct arena *arena, json_t *latencies,
                    struct error *err);
