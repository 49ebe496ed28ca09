#include "matcher/core/server.h"

#include "matcher/core/app.h"
#include "matcher/core/drain.h"
#include "matcher/core/effects.h"
#include "matcher/core/failures.h"
#include "matcher/core/plans.h"
#include "matcher/core/pool.h"
#include "matcher/core/release.h"
#include "matcher/core/room.h"
#include "matcher/core/run.h"
#include "matcher/core/single_server.h"
#include "matcher/core/trial.h"
#include "matcher/usage/ledger.h"

const char *const server_state_names[] = {
    [SERVER_STARTING] = "starting", [SERVER_READY] = "ready",       [SERVER_BUSY] = "busy",
    [SERVER_DRAINING] = "draining", [SERVER_STOPPING] = "stopping",
};

enum server_state server_state(const struct server *server)
{
    if (server->row.phase == PHASE_STOPPING || server->is_leaving)
        return SERVER_STOPPING;
    if (server->row.phase == PHASE_STARTING)
        return SERVER_STARTING;
    if (server->row.drain_at_ms != 0)
        return SERVER_DRAINING;
    if (server->rooms.count > 0 || server->row.hold == HOLD_CLOSED)
        return SERVER_BUSY;
    return server->row.is_unready ? SERVER_STARTING : SERVER_READY;
}

bool server_is_closed(const struct server *server)
{
    return server->row.hold == HOLD_CLOSED || server->row.is_unready;
}

struct server *server_find(const struct core *core, const struct id *id)
{
    return table_find_text(&core->servers, id->text, struct server, by_id);
}

struct server *server_find_by_key(const struct core *core, uint64_t key)
{
    return table_find(&core->servers_by_key, &key, sizeof(key), struct server, by_key);
}

size_t server_live_room_count(const struct server *server)
{
    size_t count = 0;
    list_each (const struct room, room, &server->rooms, in_server)
        count += room->row.state != ROOM_ENDED;
    return count;
}

static void set_using(struct server *server, bool is_using)
{
    struct capacity *used = &server->cluster->used;
    struct capacity needs =
        server->pool != NULL ? server->pool->profile->needs
                             : (struct capacity){.port_count = (uint32_t)server->row.ports.count};
    used->port_count += is_using ? needs.port_count : -needs.port_count;
    used->cpu_millicores += is_using ? needs.cpu_millicores : -needs.cpu_millicores;
    used->memory_bytes += is_using ? needs.memory_bytes : -needs.memory_bytes;
}

/* The release that is waiting to hear how this server does, if any. */
static struct release *release_on_trial(const struct server *server)
{
    struct release *release = server->pool == NULL ? NULL : server->pool->release;
    return release != NULL && release->trial == server ? release : NULL;
}

struct server *server_add(struct core *core, const struct server_row *row, struct cluster *cluster,
                          struct pool *pool)
{
    struct server *server = memory_new(sizeof(*server));
    *server = (struct server){
        .row = *row,
        .cluster = cluster,
        .pool = pool,
    };
    record_init(&server->record, ROW_SERVER, &server->row);
    table_add_text(&core->servers, &server->by_id, server->row.id.text);
    table_add(&core->servers_by_key, &server->by_key, &server->row.key, sizeof(server->row.key));
    list_append(&cluster->servers, &server->in_cluster);
    set_using(server, true);
    ledger_begin_server(core, server);

    struct app *app = app_find(core, row->app);
    if (app != NULL)
        list_append(&app->servers, &server->in_app);
    if (pool != NULL && row->purpose == PURPOSE_TRIAL &&
        pool->release->row.state == RELEASE_PROVING && row->phase != PHASE_STOPPING)
        pool->release->trial = server;
    drain_resume(core, server);
    server_refile(core, server);
    return server;
}

struct server *server_start(struct core *core, struct pool *pool, struct cluster *cluster,
                            enum server_purpose purpose)
{
    struct server_row row = {
        .key = core_next_key(core, ROW_SERVER),
        .id = core_random_id(core),
        .app = pool->release->row.app,
        .release = pool->release->row.number,
        .profile = pool->profile->name,
        .cluster = cluster->row.name,
        .region = pool->region->name,
        .purpose = purpose,
        .phase = PHASE_STARTING,
        .created_at_ms = core->now.wall_ms,
    };
    struct server *server = server_add(core, &row, cluster, pool);
    server_revise(core, server);
    server_add_event(core, server, "server.created", NULL);
    failures_note_start(core, pool);
    return server;
}

static struct event_row server_event(const struct server *server, const char *type)
{
    return (struct event_row){
        .type = type,
        .app = server->row.app,
        .release = server->row.release,
        .server = server->row.id,
    };
}

void server_add_event(struct core *core, const struct server *server, const char *type,
                      const struct ending *end)
{
    struct event_row event = server_event(server, type);
    if (end != NULL) {
        event.reason = end->reason;
        event.message = end->message;
    }
    event_add(core, event);
}

void server_note_request(struct core *core, const struct server *server, const char *type,
                         const char *actor)
{
    struct event_row event = server_event(server, type);
    event.actor = actor;
    event_add(core, event);
}

bool server_is_full(const struct server *server)
{
    size_t wanted_bytes = 0;
    list_each (const struct room, room, &server->rooms, in_server)
        wanted_bytes += room->wanted_bytes;
    return server->rooms.count >= server->pool->release->manifest->rooms_per_server ||
           wanted_bytes >= SERVER_MAX_WANTED_BYTES;
}

static struct list *list_for(const struct server *server)
{
    struct pool *pool = server->pool;
    if (server->cluster->link == 0)
        return NULL;
    /* One with a long grace is no capacity on its way. */
    if (server_state(server) == SERVER_STOPPING)
        return server->row.stop_grace_ms == 0 ? &pool->stopping : NULL;
    if (server->row.purpose == PURPOSE_TRIAL || server->row.purpose == PURPOSE_ALWAYS_ON)
        return NULL;
    if (server->row.drain_at_ms != 0)
        return &pool->draining;
    if (server_is_full(server) || server_is_closed(server))
        return &pool->full;

    bool is_ready = server->row.phase == PHASE_READY;
    if (server->rooms.count == 0 && server->row.hold == HOLD_OPEN)
        return is_ready ? &pool->spared : &pool->full;
    if (server->rooms.count == 0)
        return is_ready ? &pool->idle : &pool->warming;
    return is_ready ? &pool->sharing : &pool->sharing_soon;
}

/* Where order counts, ahead of all that have no more rooms; elsewhere, last. */
static void file_in_order(struct list *list, struct server *server)
{
    bool is_ordered = list == &server->pool->sharing || list == &server->pool->sharing_soon;
    struct list_node *next = is_ordered ? list->first : NULL;
    while (next != NULL &&
           list_item(next, struct server, in_pool)->rooms.count > server->rooms.count)
        next = next->next;
    list_insert(list, &server->in_pool, next);
}

static void set_counted(struct core *core, struct server *server, bool is_counted)
{
    if (is_counted && !server->is_counted) {
        server->pool->footprint->server_count++;
    } else if (!is_counted && server->is_counted) {
        server->pool->footprint->server_count--;
        core->may_place = true;
    }
    server->is_counted = is_counted;
}

void server_refile(struct core *core, struct server *server)
{
    census_note_change(core, server);
    if (server->pool == NULL)
        return;
    set_counted(core, server,
                server->row.purpose != PURPOSE_TRIAL && server->cluster->row.lost_at_ms == 0);

    list_each (struct room, room, &server->rooms, in_server)
        room_occupancy_changed(core, room);

    struct list *list = list_for(server);
    if (list == server->in_pool.owner && (list == NULL || server->rooms.count == 0))
        return;
    list_remove(&server->in_pool);
    pool_changed(core, server->pool);
    if (list != NULL)
        file_in_order(list, server);
    core->may_place |= list == &server->pool->idle || list == &server->pool->warming ||
                       list == &server->pool->sharing || list == &server->pool->sharing_soon ||
                       list == &server->pool->spared;
}

void server_note_selectable(struct core *core, const struct server *server)
{
    core->may_place |= server->pool != NULL && server->pool->release->app->selecting_room_count > 0;
}

void server_note_chosen(struct core *core, struct server *server)
{
    server->chosen_turn = server->cluster->chosen_turn = ++core->last_turn;
}

void server_revise(struct core *core, struct server *server)
{
    server->row.revision++;
    record_save(core, &server->record);
    list_move(&core->unsent, &server->unsent);
    server_refile(core, server);
}

static bool may_be_used_again(const struct server *server)
{
    if (server->pool == NULL || server_state(server) == SERVER_STOPPING ||
        server->row.phase != PHASE_READY || server->row.purpose == PURPOSE_ALWAYS_ON ||
        profile_is_bound_to_room(server->pool->profile) || server->cluster->link == 0 ||
        server->cluster->is_closing)
        return false;
    if (server->row.hold != HOLD_NONE)
        return server->is_reusable || server->row.last_run == 0;
    return server->is_reusable && server->row.drain_at_ms == 0 &&
           release_is_serving(server->pool->release);
}

void server_rooms_changed(struct core *core, struct server *server)
{
    if (server->row.phase == PHASE_STOPPING)
        return;
    bool is_needed = may_be_used_again(server) || server->row.has_strangers;
    list_each (const struct room, room, &server->rooms, in_server)
        is_needed |= run_goes_on(room);

    if (is_needed)
        server_revise(core, server);
    else
        server_stop(core, server);
}

void server_stop(struct core *core, struct server *server)
{
    assert(server_live_room_count(server) == 0);
    if (server->row.phase == PHASE_STOPPING)
        return;
    server->row.phase = PHASE_STOPPING;
    server->row.stopping_at_ms = core->now.wall_ms;
    timer_cancel(core, &server->drain);
    server_revise(core, server);
}

void server_note_overtaken(struct core *core, struct server *server)
{
    /* One that goes on has other rooms, whose players it still answers for. */
    if (server->row.phase != PHASE_STOPPING)
        return;
    server->row.is_overtaken = true;
    record_save(core, &server->record);
}

void server_evict(struct core *core, struct server *server, const struct ending *end)
{
    if (release_on_trial(server) != NULL)
        trial_end(core, server->pool->release, end, NULL);
    list_each (struct room, room, &server->rooms, in_server) {
        if (room->row.state != ROOM_ENDED)
            room_end(core, room, end, NULL);
    }
    server_stop(core, server);
}

/* Whether it ended in a way that the next one is likely to as well. */
static bool has_failed(const struct server *server, const struct ending *end)
{
    if (server->pool == NULL || server->row.purpose == PURPOSE_TRIAL ||
        end->reason == END_NO_CAPACITY || end->reason == END_CLUSTER_LOST)
        return false;
    return server->row.phase == PHASE_STARTING ||
           (server->row.phase == PHASE_READY && server->rooms.count == 0);
}

void server_finish(struct core *core, struct server *server, const struct ending *end,
                   const char *log_tail)
{
    server_add_event(core, server, "server.gone", end);
    server_write_past(core, server, end);
    if (has_failed(server, end))
        failures_note(core, server, end);

    server->is_leaving = true;
    if (release_on_trial(server) != NULL)
        trial_end(core, server->pool->release, end, log_tail);
    list_each (struct room, room, &server->rooms, in_server)
        run_lose_server(core, room, end, log_tail);

    if (server->pool != NULL)
        pool_changed(core, server->pool);
    core->may_place = true;
    if (server->cluster->row.should_exit)
        plan_changed(core, server->cluster);
    ledger_end_server(core, server);
    record_delete(core, &server->record);
    server_remove(core, server);
}

void server_remove(struct core *core, struct server *server)
{
    assert(server->rooms.count == 0);
    if (server->pool != NULL)
        set_counted(core, server, false);
    set_using(server, false);
    census_withdraw(server);
    list_remove(&server->in_cluster);
    list_remove(&server->in_app);
    list_remove(&server->in_pool);
    list_remove(&server->unsent);
    table_remove(&core->servers, &server->by_id);
    table_remove(&core->servers_by_key, &server->by_key);
    timer_cancel(core, &server->drain);
    logbook_fini(&server->logbook);
    record_fini(&server->record);
    free(server);
}
