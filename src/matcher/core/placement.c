#include "matcher/core/placement.h"

#include "base/text.h"
#include "base/units.h"
#include "matcher/core/app.h"
#include "matcher/core/demand.h"
#include "matcher/core/pool.h"
#include "matcher/core/region.h"
#include "matcher/core/room.h"
#include "matcher/core/run.h"
#include "matcher/core/server.h"
#include "model/names.h"

/* The pools that could take a room, best first. */
struct candidates {
    struct pool **pools;
    size_t count;
    size_t capacity;
    /* The first few were asked for by name, and their order counts for more than a warm server. */
    size_t named_count;
};

static void candidates_fini(struct candidates *candidates)
{
    free(candidates->pools);
}

#define auto_candidates __attribute__((cleanup(candidates_fini)))

void placement_enqueue(struct core *core, struct room *room)
{
    const struct room_row *row = &room->row;
    auto_free char *demand = string_format(
        "%s %u %s %s", row->app, row->is_pinned ? row->release : 0, row->profile, row->regions);
    struct queue *queue = table_find_text(&core->queues, demand, struct queue, by_demand);
    if (queue == NULL) {
        queue = memory_new(sizeof(*queue));
        queue->demand = take_pointer(&demand);
        table_add_text(&core->queues, &queue->by_demand, queue->demand);
        list_append(&core->turns, &queue->in_turn);
        core->may_place = true;
    }

    /* A room whose server fell through is older than those that are waiting. */
    const struct room *last = list_item(queue->rooms.last, struct room, in_queue);
    bool is_older = last != NULL && row->key < last->row.key;
    list_insert(&queue->rooms, &room->in_queue, is_older ? queue->rooms.first : NULL);
}

void placement_dequeue(struct core *core, struct room *room)
{
    if (room->in_queue.owner == NULL)
        return;
    struct queue *queue = container_of(room->in_queue.owner, struct queue, rooms);
    list_remove(&room->in_queue);
    if (queue->rooms.count > 0)
        return;

    table_remove(&core->queues, &queue->by_demand);
    list_remove(&queue->in_turn);
    free(queue->demand);
    free(queue);
    /* Warm servers may have been held back for it. */
    core->may_place = true;
}

static struct release *release_for(const struct room *room)
{
    return room->row.is_pinned ? app_release(room->app, room->row.release) : room->app->live;
}

static void add_candidate(struct candidates *candidates, struct pool *pool)
{
    for (size_t i = 0; i < candidates->named_count; i++) {
        if (candidates->pools[i] == pool)
            return;
    }
    candidates->pools = memory_grow(candidates->pools, &candidates->capacity, candidates->count,
                                    sizeof(*candidates->pools));
    candidates->pools[candidates->count++] = pool;
}

static void find_candidates(struct candidates *candidates, struct core *core,
                            const struct room *room, const struct profile *profile)
{
    struct release *release = release_for(room);
    for (const char *at = room->row.regions; *at != '\0'; at += *at == ',') {
        char name[NAME_BYTES];
        size_t length = strcspn(at, ",");
        text_copy(name, MIN(length + 1, sizeof(name)), at);
        at += length;

        if (text_equal(name, ANY_REGION)) {
            table_each (struct region, region, &core->regions, by_name) {
                if (region->clusters.count > 0)
                    add_candidate(candidates, pool_get(release, profile, region));
            }
        } else {
            add_candidate(candidates, pool_get(release, profile, region_get(core, name)));
            candidates->named_count = candidates->count;
        }
    }
}

/* Ready before starting; and of each, one that has rooms before an empty one, so that they pack. */
static struct server *find_or_start(struct core *core, struct pool *const *pools, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pools[i]->sharing.count > 0)
            return list_first(&pools[i]->sharing, struct server, in_pool);
        if (pools[i]->idle.count > 0)
            return pool_take_idle(core, pools[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct list *starting =
            pools[i]->sharing_soon.count > 0 ? &pools[i]->sharing_soon : &pools[i]->warming;
        if (starting->count > 0)
            return list_first(starting, struct server, in_pool);
    }
    for (size_t i = 0; i < count; i++) {
        struct pool *pool = pools[i];
        struct cluster *cluster =
            region_pick_cluster(pool->region, pool->profile->launch.ports.count);
        if (cluster != NULL && !pool_is_at_max_servers(pool))
            return server_start(core, pool, cluster, PURPOSE_ROOM);
    }
    return NULL;
}

/* A warm server that nobody can use must not keep out a room that somebody wants. */
static void make_way(struct core *core, const struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        struct pool *pool = candidates->pools[i];
        if (pool_is_at_max_servers(pool)
                ? pools_make_way(core, pool->region, pool->footprint)
                : region_free_ports(core, pool->region, pool->profile->launch.ports.count))
            return;
    }
}

/* Returns whether the room has left its queue. */
static bool place(struct core *core, struct room *room)
{
    const struct release *release = release_for(room);
    const struct profile *profile = manifest_profile(release->manifest, room->row.profile);
    if (profile == NULL) {
        auto_free char *message =
            string_format("release %u went live while it waited, and has no profile `%s`",
                          release->row.number, room->row.profile);
        room_end(core, room, &(struct ending){.reason = END_START_FAILED, .message = message},
                 NULL);
        return true;
    }

    auto_candidates struct candidates candidates = {0};
    find_candidates(&candidates, core, room, profile);
    struct server *server = NULL;
    for (size_t i = 0; server == NULL && i < candidates.named_count; i++)
        server = find_or_start(core, &candidates.pools[i], 1);
    if (server == NULL && candidates.count > candidates.named_count)
        server = find_or_start(core, candidates.pools + candidates.named_count,
                               candidates.count - candidates.named_count);

    if (server != NULL)
        run_begin(core, room, server);
    else
        make_way(core, &candidates);
    return server != NULL;
}

void placement_run(struct core *core)
{
    /* A queue that was served goes to the back; one that is stuck keeps its place at the front. */
    struct list stuck = {0};
    while (core->turns.count > 0) {
        struct queue *queue = list_first(&core->turns, struct queue, in_turn);
        list_remove(&queue->in_turn);
        list_append(&core->turns, &queue->in_turn);
        if (!place(core, list_first(&queue->rooms, struct room, in_queue)))
            list_move(&stuck, &queue->in_turn);
    }
    list_each (struct queue, queue, &stuck, in_turn)
        list_move(&core->turns, &queue->in_turn);
}

static void explain_pool(struct buffer *out, const struct pool *pool)
{
    const char *region = pool->region->name;
    if (!region_is_in_touch(pool->region))
        buffer_format(out, "no cluster in %s is connected", region);
    else if (pool_is_at_max_servers(pool))
        buffer_format(out, "%s has its max_servers of %u in %s", pool->release->row.app,
                      pool->release->manifest->max_servers, region);
    else
        buffer_format(out, "no cluster in %s has free ports (see its --ports)", region);
}

void placement_explain(struct buffer *out, struct core *core, const struct room *room)
{
    buffer_format(out, "no capacity within queue_timeout (%s)",
                  duration_text(room_manifest(room)->queue_timeout_ms).text);

    const struct profile *profile =
        manifest_profile(release_for(room)->manifest, room->row.profile);
    auto_candidates struct candidates candidates = {0};
    if (profile != NULL)
        find_candidates(&candidates, core, room, profile);
    if (candidates.count == 0)
        buffer_append_text(out, ": no cluster is connected");
    for (size_t i = 0; i < candidates.count; i++) {
        buffer_append_text(out, i == 0 ? ": " : "; ");
        explain_pool(out, candidates.pools[i]);
    }
}
