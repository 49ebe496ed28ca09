#include "matcher/core/pool.h"

#include "matcher/core/app.h"
#include "matcher/core/effects.h"
#include "matcher/core/region.h"
#include "matcher/core/server.h"

enum {
    /* Starting a replacement takes longer than handing a room over, and would get in its way. */
    HAND_OVER_MS = 2,
    /* A server that is spare now may well be wanted in a moment. */
    SHRINK_AFTER_MS = 30 * SECOND_MS,
    FIRST_BACKOFF_MS = 500,
    MAX_BACKOFF_DOUBLINGS = 7,
    /* A server that lasted this long shows that the release can run. */
    HEALTHY_LIFE_MS = 5 * MINUTE_MS,
};

static void on_backoff_over(struct core *core, struct timer *timer)
{
    pool_changed(core, container_of(timer, struct pool, backoff));
}

static void on_handed_over(struct core *core, struct timer *timer)
{
    pool_changed(core, container_of(timer, struct pool, hand_over));
}

static void on_shrink(struct core *core, struct timer *timer);

struct pool *pool_get(struct release *release, const struct profile *profile, struct region *region)
{
    list_each (struct pool, pool, &release->pools, in_release) {
        if (pool->profile == profile && pool->region == region)
            return pool;
    }

    struct pool *pool = memory_new(sizeof(*pool));
    *pool = (struct pool){
        .release = release,
        .profile = profile,
        .region = region,
        .footprint = app_footprint(release->app, region),
        .backoff.fire = on_backoff_over,
        .hand_over.fire = on_handed_over,
        .shrink.fire = on_shrink,
    };
    list_append(&release->pools, &pool->in_release);
    list_append(&region->pools, &pool->in_region);
    return pool;
}

void pool_changed(struct core *core, struct pool *pool)
{
    list_move(&core->unbalanced, &pool->unbalanced);
}

void pools_warm_up(struct core *core, struct release *release, struct region *region)
{
    for (size_t i = 0; i < release->manifest->profile_count; i++) {
        const struct profile *profile = &release->manifest->profiles[i];
        if (profile->warm > 0)
            pool_changed(core, pool_get(release, profile, region));
    }
}

struct server *pool_take_idle(struct core *core, struct pool *pool)
{
    if (!timer_is_set(&pool->hand_over))
        timer_set_after(core, &pool->hand_over, HAND_OVER_MS);
    return list_first(&pool->idle, struct server, in_pool);
}

bool pool_is_at_max_servers(const struct pool *pool)
{
    return pool->footprint->server_count >= pool->release->manifest->max_servers;
}

static size_t warm_count(const struct pool *pool)
{
    return pool->idle.count + pool->warming.count;
}

/* The one that is furthest from being of use. */
static struct server *least_warm(const struct pool *pool)
{
    return list_item(pool->warming.count > 0 ? pool->warming.last : pool->idle.last, struct server,
                     in_pool);
}

static bool grow(struct core *core, struct pool *pool)
{
    if (pool_is_at_max_servers(pool) || pool->region->is_short_of_ports)
        return false;
    struct cluster *cluster = region_pick_cluster(pool->region, pool->profile->launch.ports.count);
    if (cluster != NULL)
        server_start(core, pool, cluster, PURPOSE_WARM);
    return cluster != NULL;
}

static size_t target_of(const struct pool *pool)
{
    return pool->release->row.state == RELEASE_LIVE ? pool->profile->warm : 0;
}

static void on_shrink(struct core *core, struct timer *timer)
{
    struct pool *pool = container_of(timer, struct pool, shrink);
    while (warm_count(pool) > target_of(pool))
        server_stop(core, least_warm(pool));
}

void pool_balance(struct core *core, struct pool *pool)
{
    size_t target = target_of(pool);
    if (warm_count(pool) <= target)
        timer_cancel(core, &pool->shrink);
    else if (!timer_is_set(&pool->shrink))
        timer_set_after(core, &pool->shrink, SHRINK_AFTER_MS);

    bool may_grow = !timer_is_set(&pool->backoff) && !timer_is_set(&pool->hand_over);
    bool is_starved = false;
    while (may_grow && !is_starved && warm_count(pool) < target)
        is_starved = !grow(core, pool);

    list_remove(&pool->unbalanced);
    if (is_starved)
        list_append(&core->starved, &pool->unbalanced);
}

bool pools_make_way(struct core *core, struct region *region, const struct footprint *footprint)
{
    struct pool *warmest = NULL;
    list_each (struct pool, pool, &region->pools, in_region) {
        if (footprint != NULL && pool->footprint != footprint)
            continue;
        if (pool->stopping.count > 0)
            return true;
        if (warm_count(pool) > (warmest == NULL ? 0 : warm_count(warmest)))
            warmest = pool;
    }
    if (warmest != NULL)
        server_stop(core, least_warm(warmest));
    return warmest != NULL;
}

void pool_note_failure(struct core *core, struct pool *pool, int64_t lived_ms)
{
    if (lived_ms >= HEALTHY_LIFE_MS)
        pool->failure_count = 0;
    /* Servers that were started together fail together, and count as one failure. */
    if (timer_is_set(&pool->backoff))
        return;
    if (pool->failure_count > 0) {
        unsigned doublings = MIN(pool->failure_count - 1, MAX_BACKOFF_DOUBLINGS);
        timer_set_after(core, &pool->backoff, (int64_t)FIRST_BACKOFF_MS << doublings);
    }
    pool->failure_count++;
}

void pool_free(struct core *core, struct pool *pool)
{
    list_remove(&pool->in_release);
    list_remove(&pool->in_region);
    list_remove(&pool->unbalanced);
    timer_cancel(core, &pool->backoff);
    timer_cancel(core, &pool->hand_over);
    timer_cancel(core, &pool->shrink);
    free(pool);
}
