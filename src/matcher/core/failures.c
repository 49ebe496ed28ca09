#include "matcher/core/failures.h"

#include "matcher/core/canary.h"
#include "matcher/core/effects.h"
#include "matcher/core/pool.h"

enum {
    FIRST_PAUSE_MS = 500,
    /* Well within the default queue_timeout, so that a waiting room gets a try. */
    MAX_PAUSE_MS = 30 * SECOND_MS,
    /* A server that lasted this long shows that the release can run. */
    HEALTHY_LIFE_MS = 5 * MINUTE_MS,
};

const struct pool *failures_find(const struct release *release)
{
    list_each (const struct pool, pool, &release->pools, in_release) {
        if (pool_is_failing(pool))
            return pool;
    }
    return NULL;
}

static void on_pause_over(struct core *core, struct timer *timer)
{
    pool_changed(core, container_of(timer, struct pool, failures.pause));
    core->may_place = true;
}

void failures_init(struct pool *pool)
{
    pool->failures.pause.fire = on_pause_over;
}

void failures_fini(struct core *core, struct pool *pool)
{
    timer_cancel(core, &pool->failures.pause);
    free(pool->failures.message);
}

static void pause_longer(struct core *core, struct failures *failures)
{
    failures->pause_ms = MIN(MAX(2 * failures->pause_ms, FIRST_PAUSE_MS), MAX_PAUSE_MS);
    timer_set_after(core, &failures->pause, failures->pause_ms);
}

void failures_note(struct core *core, struct server *server, const struct ending *end)
{
    struct pool *pool = server->pool;
    struct failures *failures = &pool->failures;
    if (core->now.wall_ms - server->row.created_at_ms >= HEALTHY_LIFE_MS &&
        server->row.phase == PHASE_READY)
        failures_clear(core, pool);
    failures->count++;
    failures->was_ready = server->row.phase == PHASE_READY;
    free(failures->message);
    failures->message = string_copy(end->message);

    /* Servers that were started together fail together, and count as one. */
    if (timer_is_set(&failures->pause) || pool_is_failing(pool))
        return;
    if (failures->streak++ > 0)
        pause_longer(core, failures);
    if (pool_is_failing(pool)) {
        event_add(core, (struct event_row){.type = "release.failing",
                                           .app = server->row.app,
                                           .release = server->row.release,
                                           .reason = end->reason,
                                           .message = end->message});
        canary_note_failing(core, pool);
    }
}

void failures_note_start(struct core *core, struct pool *pool)
{
    if (pool_is_failing(pool))
        pause_longer(core, &pool->failures);
}

void failures_note_ready(struct core *core, struct pool *pool)
{
    if (!pool->failures.was_ready)
        failures_clear(core, pool);
}

void failures_clear(struct core *core, struct pool *pool)
{
    struct failures *failures = &pool->failures;
    if (timer_is_set(&failures->pause))
        on_pause_over(core, &failures->pause);
    timer_cancel(core, &failures->pause);
    failures->streak = failures->count = 0;
    failures->pause_ms = 0;
}
