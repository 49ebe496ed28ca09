/* The servers that would start if there were machines for them: for pending rooms, and to fill
 * warm pools. What max_servers or a failing release holds back is left out. */
#pragma once

#include "matcher/core/state.h"

struct shortfall {
    const struct pool *pool;
    size_t server_count;
};

struct backlog {
    struct shortfall *items; /* a pool may be in several */
    size_t count;
};

/* Looks at each queue and pool, and at no more than one room of a queue. */
struct backlog backlog_find(struct arena *arena, const struct core *core);
