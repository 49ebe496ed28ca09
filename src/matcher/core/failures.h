/* A pool whose servers keep failing starts them ever more slowly, and says so. */
#pragma once

#include "matcher/core/state.h"

enum {
    /* After this many in a row it is failing: rooms wait for its pauses too, not only warm servers.
     */
    FAILING_STREAK = 5,
};

static inline bool pool_is_failing(const struct pool *pool)
{
    return pool->failures.streak >= FAILING_STREAK;
}

/* The first of the release's pools that is failing, or NULL. */
const struct pool *failures_find(const struct release *release);

void failures_init(struct pool *pool);
void failures_fini(struct core *core, struct pool *pool);

/* A server never became ready, or died before it had a room. */
void failures_note(struct core *core, struct server *server, const struct ending *end);
/* While it is failing, it tries one server in each pause. */
void failures_note_start(struct core *core, struct pool *pool);
/* One became ready. That mends nothing if they were dying afterwards. */
void failures_note_ready(struct core *core, struct pool *pool);
void failures_clear(struct core *core, struct pool *pool);
