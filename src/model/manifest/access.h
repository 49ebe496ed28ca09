/* The manifest's `access`: what a player's own token may do, and how often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum join_access {
    JOIN_NEVER,
    JOIN_INVITED, /* by code, a public room, one where they have a seat, quickmatch and matches */
    JOIN_ANY,     /* and any room whose name they know */
};

enum create_access {
    CREATE_NEVER,
    CREATE_MATCHMAKING, /* only as quickmatch and whole-roster matches need them */
    CREATE_ANY,
};

/* Up to `count` at once, and that many again in each period. */
struct rate {
    uint32_t count; /* 0: no limit */
    int64_t period_ms;
};

struct access_rules {
    enum join_access join;
    enum create_access create;
    bool may_set_config;
    uint32_t max_rooms; /* live ones that players' tokens made */

    struct rate player_calls;
    struct rate player_rooms;
    struct rate address_calls;
    struct rate address_rooms;
    struct rate address_logins;
};
