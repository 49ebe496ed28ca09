#include "matcher/core/placement.h"

#include "base/text.h"
#include "base/units.h"
#include "matcher/core/app.h"
#include "matcher/core/demand.h"
#include "matcher/core/effects.h"
#include "matcher/core/pool.h"
#include "matcher/core/ranking.h"
#include "matcher/core/region.h"
#include "matcher/core/room.h"
#include "matcher/core/run.h"
#include "matcher/core/search.h"
#include "matcher/core/server.h"
#include "model/names.h"

enum {
    MAX_COMPARED_QUEUES = 64,
};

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

/* Its caller would not wait. Once it has been active, though, its players would. */
static bool is_immediate(const struct room *room)
{
    return room->selection != NULL && room->selection->is_immediate && room->row.active_at_ms == 0;
}

static bool edits_its_server(const struct room *room)
{
    return room->selection != NULL && !edit_is_empty(&room->selection->edit);
}

void placement_enqueue(struct core *core, struct room *room)
{
    const struct room_row *row = &room->row;
    auto_free char *demand = string_format(
        "%s %d %u %s %s %d %d %s", row->app, row->is_pinned, row->release, row->profile,
        row->regions, row->kind == ROOM_ALWAYS_ON, is_immediate(room), row->selection ?: "");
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

struct release *placement_release(const struct room *room)
{
    struct release *asked = app_release(room->app, room->row.release);
    return room->row.is_pinned || asked == room->app->canary ? asked : room->app->live;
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
    struct release *release = placement_release(room);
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
static struct server *find_existing(struct pool *const *pools, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pools[i]->sharing.count > 0)
            return list_first(&pools[i]->sharing, struct server, in_pool);
        if (pool_idle_count(pools[i]) > 0)
            return pool_pick_idle(pools[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct list *starting =
            pools[i]->sharing_soon.count > 0 ? &pools[i]->sharing_soon : &pools[i]->warming;
        if (starting->count > 0)
            return list_first(starting, struct server, in_pool);
    }
    return NULL;
}

static struct server *find_selected(const struct selection *selection, struct pool *const *pools,
                                    size_t count)
{
    return search_pools(&(struct search){selection, REACH_READY}, pools, count)
               ?: search_pools(&(struct search){selection, REACH_STARTING}, pools, count);
}

static bool takes_new_server(const struct room *room, const struct profile *profile)
{
    return room->selection == NULL || search_takes_new(room->selection, profile);
}

static struct server *find_or_start(struct core *core, const struct room *room,
                                    struct pool *const *pools, size_t count)
{
    bool is_always_on = room->row.kind == ROOM_ALWAYS_ON;
    struct server *server = NULL;
    if (room->selection != NULL)
        server = find_selected(room->selection, pools, count);
    else if (!is_always_on)
        server = find_existing(pools, count);
    if (server != NULL || !takes_new_server(room, pools[0]->profile))
        return server;

    for (size_t i = 0; i < count; i++) {
        struct cluster *cluster = pool_pick_cluster(pools[i]);
        if (cluster != NULL)
            return server_start(core, pools[i], cluster,
                                is_always_on ? PURPOSE_ALWAYS_ON : PURPOSE_ROOM);
    }
    return NULL;
}

void placement_put(struct core *core, struct room *room, struct server *server)
{
    if (server->rooms.count == 0 && room->row.kind != ROOM_ALWAYS_ON) {
        pool_note_demand(core, server->pool);
        if (server->row.phase == PHASE_READY)
            pool_note_hand_over(core, server->pool);
    }
    if (edits_its_server(room))
        logbook_add(core, server, &room->selection->edit, false);
    server_note_chosen(core, server);
    run_begin(core, room, server);
}

void placement_explain_pool(struct buffer *out, const struct pool *pool)
{
    const struct release *release = pool->release;
    bool is_open = region_is_open(pool->region);
    if (is_open && pool_is_at_max_servers(pool))
        buffer_format(out, "%s has its max_servers of %u in %s", release->row.app,
                      release->manifest->max_servers, pool->region->name);
    else if (is_open && pool_is_pausing(pool))
        buffer_format(out, "release %u keeps failing in %s (`lodge releases %s` says why)",
                      release->row.number, pool->region->name, release->row.app);
    else
        region_explain(out, pool->region, pool->profile->needs, pool_required_build(pool));
}

static void explain_pools(struct buffer *out, const struct room *room, struct pool *const *pools,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(out, i == 0 ? "" : "; ");
        if (takes_new_server(room, pools[i]->profile))
            placement_explain_pool(out, pools[i]);
        else
            buffer_format(out, "no server in %s matches the selection, and a new one would not",
                          pools[i]->region->name);
    }
}

/* A warm server that nobody can use must not keep out a room that somebody wants. */
static void make_way(struct core *core, const struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        struct pool *pool = candidates->pools[i];
        if (pool_is_pausing(pool))
            continue;
        if (pool_is_at_max_servers(pool)
                ? pools_make_way(core, pool->region, pool->footprint)
                : region_free_capacity(core, pool->region, pool->profile->needs,
                                       pool_required_build(pool)))
            return;
    }
}

static bool could_be_taken(const struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const struct pool *pool = candidates->pools[i];
        if (region_could_take(pool->region, pool->profile->needs, pool_required_build(pool)))
            return true;
    }
    return false;
}

/* Where a canary's build has not arrived, its share must not go unserved. */
static void fall_back_to_live(struct core *core, struct room *room)
{
    room->row.release = room->app->live->row.number;
    room_set_state(core, room, ROOM_PENDING);
}

static void place_or_end(struct core *core, struct room *room)
{
    struct search search = {room->selection, REACH_READY, placement_release(room)};
    struct server *server = search_regions(&search, room->app, &room->row, room->row.profile);
    if (server != NULL) {
        placement_put(core, room, server);
        return;
    }
    struct denial denial;
    demand_deny_unmatched(room->app, &room->row, room->selection, &denial);
    room_end(core, room, &(struct ending){END_NO_CAPACITY, denial.err.message}, NULL);
}

/* Returns whether the room has left its queue. */
static bool place(struct core *core, struct room *room)
{
    const struct release *release = placement_release(room);
    const struct profile *profile = manifest_profile(release->manifest, room->row.profile);
    if (profile == NULL) {
        auto_free char *message =
            string_format("release %u went live while it waited, and has no profile `%s`",
                          release->row.number, room->row.profile);
        room_end(core, room, &(struct ending){.reason = END_START_FAILED, .message = message},
                 NULL);
        return true;
    }
    if (is_immediate(room)) {
        place_or_end(core, room);
        return true;
    }

    auto_candidates struct candidates candidates = {0};
    find_candidates(&candidates, core, room, profile);
    struct server *server = NULL;
    size_t passed_count = 0;
    while (passed_count < candidates.named_count &&
           (server = find_or_start(core, room, &candidates.pools[passed_count], 1)) == NULL)
        passed_count++;
    if (server == NULL && candidates.count > passed_count)
        server = find_or_start(core, room, candidates.pools + passed_count,
                               candidates.count - passed_count);
    if (server == NULL && release == room->app->canary && !room->row.is_pinned &&
        !could_be_taken(&candidates)) {
        fall_back_to_live(core, room);
        return true;
    }
    if (server == NULL) {
        /* An always-on room waits for ever, and must not keep warm servers out for that long. */
        if (core->now.wall_ms - room_queued_at_ms(&room->row) <=
                release->manifest->queue_timeout_ms &&
            takes_new_server(room, profile))
            make_way(core, &candidates);
        return false;
    }

    auto_buffer struct buffer passed_over = {0};
    explain_pools(&passed_over, room, candidates.pools, passed_count);
    record_set_text(&room->record, &room->row.passed_over, passed_over.data);
    placement_put(core, room, server);
    return true;
}

/* The first queue of the app that was served longest ago, however many queues the others have. */
static struct queue *next_in_turn(const struct core *core)
{
    struct queue *next = NULL;
    uint64_t oldest_turn = UINT64_MAX;
    int compared_count = 0;
    list_each (struct queue, queue, &core->turns, in_turn) {
        uint64_t turn = list_first(&queue->rooms, struct room, in_queue)->app->served_turn;
        if (turn < oldest_turn) {
            next = queue;
            oldest_turn = turn;
        }
        if (++compared_count == MAX_COMPARED_QUEUES)
            break;
    }
    return next;
}

void placement_run(struct core *core)
{
    /* A queue that was served goes to the back; one that is stuck keeps its place at the front. */
    struct list stuck = {0};
    while (core->turns.count > 0) {
        struct queue *queue = next_in_turn(core);
        struct room *room = list_first(&queue->rooms, struct room, in_queue);
        struct app *app = room->app;
        list_remove(&queue->in_turn);
        list_append(&core->turns, &queue->in_turn);
        if (place(core, room))
            app->served_turn = ++core->last_turn;
        else
            list_move(&stuck, &queue->in_turn);
    }
    list_each (struct queue, queue, &stuck, in_turn)
        list_move(&core->turns, &queue->in_turn);
}

static void find_all_candidates(struct candidates *candidates, struct core *core,
                                const struct room *room)
{
    const struct profile *profile =
        manifest_profile(placement_release(room)->manifest, room->row.profile);
    if (profile != NULL)
        find_candidates(candidates, core, room, profile);
}

/* Its game asked for it, or its server was chosen now or never, or has been changed for it. */
static bool is_tied_to_server(const struct room *room)
{
    return room->row.opening != 0 || is_immediate(room) || edits_its_server(room);
}

bool placement_has_elsewhere(struct core *core, const struct room *room)
{
    if (is_tied_to_server(room))
        return false;
    auto_candidates struct candidates candidates = {0};
    find_all_candidates(&candidates, core, room);
    for (size_t i = 0; i < candidates.count; i++) {
        if (region_is_open(candidates.pools[i]->region))
            return true;
    }
    return false;
}

void placement_explain(struct buffer *out, struct core *core, const struct room *room)
{
    buffer_format(out, "no capacity within queue_timeout (%s): ",
                  duration_text(room_manifest(room)->queue_timeout_ms).text);
    auto_candidates struct candidates candidates = {0};
    find_all_candidates(&candidates, core, room);
    if (candidates.count == 0)
        buffer_append_text(out, "no cluster is connected");
    explain_pools(out, room, candidates.pools, candidates.count);
}
