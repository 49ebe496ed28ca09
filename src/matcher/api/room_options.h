/* The options that every call which can make a room takes in its body. */
#pragma once

#include "matcher/api/call.h"

#define ROOM_OPTION_KEYS                                                                  \
    "region", "regions", "latencies", "release", "profile", "config", "labels", "public", \
        "max_players", "context"

enum {
    ROOM_MAX_REGIONS = 256,
    ROOM_MAX_PLAYERS = 1000000,
    LABELS_MAX = 64,
    LABEL_KEY_MAX_BYTES = 128,
    LABEL_VALUE_MAX_BYTES = 1024,
};

/* What the options point to lasts as long as the call. */
bool room_options_read(struct room_options *options, struct call *call, struct error *err);
