#include "matcher/core/server.h"

#include "matcher/core/app.h"
#include "matcher/core/effects.h"
#include "matcher/core/pool.h"
#include "matcher/core/release.h"
#include "matcher/core/room.h"
#include "matcher/core/run.h"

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
    return server->rooms.count > 0 ? SERVER_BUSY : SERVER_READY;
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

static size_t port_count(const struct server *server)
{
    return server->pool != NULL ? server->pool->profile->launch.ports.count
                                : server->row.ports.count;
}

/* The release that is waiting to hear how this server does, if any. */
static struct release *release_on_trial(const struct server *server)
{
    struct release *release = server->pool == NULL ? NULL : server->pool->release;
    return release != NULL && release->trial == server ? release : NULL;
}

static void on_drain_over(struct core *core, struct timer *timer)
{
    struct ending end = {
        .reason = END_DRAINED,
        .message = "its release was replaced, and drain_timeout ran out",
    };
    server_evict(core, container_of(timer, struct server, drain), &end);
}

struct server *server_add(struct core *core, const struct server_row *row, struct cluster *cluster,
                          struct pool *pool)
{
    struct server *server = memory_new(sizeof(*server));
    *server = (struct server){
        .row = *row,
        .cluster = cluster,
        .pool = pool,
        .drain.fire = on_drain_over,
    };
    record_init(&server->record, ROW_SERVER, &server->row);
    table_add_text(&core->servers, &server->by_id, server->row.id.text);
    table_add(&core->servers_by_key, &server->by_key, &server->row.key, sizeof(server->row.key));
    list_append(&cluster->servers, &server->in_cluster);
    cluster->used_port_count += port_count(server);

    struct app *app = app_find(core, row->app);
    if (app != NULL)
        list_append(&app->servers, &server->in_app);
    if (pool != NULL && row->purpose == PURPOSE_TRIAL &&
        pool->release->row.state == RELEASE_PROVING)
        pool->release->trial = server;
    if (row->drain_at_ms != 0 && row->phase != PHASE_STOPPING)
        timer_set_since(core, &server->drain, row->drain_at_ms, 0);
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
    return server;
}

void server_add_event(struct core *core, const struct server *server, const char *type,
                      const struct ending *end)
{
    event_add(core, (struct event_row){
                        .type = type,
                        .app = server->row.app,
                        .release = server->row.release,
                        .server = server->row.id,
                        .reason = end == NULL ? END_NONE : end->reason,
                        .message = end == NULL ? NULL : end->message,
                    });
}

static uint32_t rooms_per_server(const struct server *server)
{
    return server->pool->release->manifest->rooms_per_server;
}

static struct list *list_for(const struct server *server)
{
    struct pool *pool = server->pool;
    if (server->cluster->link == 0)
        return NULL;
    if (server_state(server) == SERVER_STOPPING)
        return &pool->stopping;
    if (server->row.purpose == PURPOSE_TRIAL || server->row.drain_at_ms != 0 ||
        server->rooms.count >= rooms_per_server(server))
        return NULL;

    bool is_ready = server->row.phase == PHASE_READY;
    if (server->rooms.count == 0)
        return is_ready ? &pool->idle : &pool->warming;
    return is_ready ? &pool->sharing : &pool->sharing_soon;
}

/* Ahead of all that have no more rooms. For an empty server that is the end, as it is the newest.
 */
static void file_in_order(struct list *list, struct server *server)
{
    struct list_node *next = server->rooms.count == 0 ? NULL : list->first;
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
    core->may_place |= list != NULL && list != &server->pool->stopping;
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
    return server->is_reusable && server_state(server) != SERVER_STOPPING &&
           server->row.phase == PHASE_READY && server->row.drain_at_ms == 0 &&
           server->pool->release->row.state == RELEASE_LIVE && !server->pool->profile->uses_room &&
           server->cluster->link != 0 && !server->cluster->is_closing;
}

void server_rooms_changed(struct core *core, struct server *server)
{
    if (server->row.phase == PHASE_STOPPING)
        return;
    bool is_needed = may_be_used_again(server);
    list_each (const struct room, room, &server->rooms, in_server)
        is_needed |= run_goes_on(room);

    if (is_needed)
        server_revise(core, server);
    else
        server_stop(core, server);
}

void server_drain(struct core *core, struct server *server, int64_t timeout_ms)
{
    if (server->row.phase == PHASE_STOPPING || server->row.drain_at_ms != 0)
        return;
    if (server->rooms.count == 0) {
        server_stop(core, server);
        return;
    }
    server->row.drain_at_ms = timeout_ms == NEVER ? NEVER : core->now.wall_ms + timeout_ms;
    timer_set_after(core, &server->drain, timeout_ms);
    server_revise(core, server);
    server_add_event(core, server, "server.draining", NULL);
}

void server_undrain(struct core *core, struct server *server)
{
    if (server->row.phase == PHASE_STOPPING || server->row.drain_at_ms == 0)
        return;
    server->row.drain_at_ms = 0;
    timer_cancel(core, &server->drain);
    server_revise(core, server);
}

void server_stop(struct core *core, struct server *server)
{
    assert(server_live_room_count(server) == 0);
    if (server->row.phase == PHASE_STOPPING)
        return;
    server->row.phase = PHASE_STOPPING;
    timer_cancel(core, &server->drain);
    server_revise(core, server);
}

void server_evict(struct core *core, struct server *server, const struct ending *end)
{
    if (release_on_trial(server) != NULL)
        release_end_trial(core, server->pool->release, end, NULL);
    list_each (struct room, room, &server->rooms, in_server) {
        if (room->row.state != ROOM_ENDED)
            room_end(core, room, end, NULL);
    }
    server_stop(core, server);
}

void server_finish(struct core *core, struct server *server, const struct ending *end,
                   const char *log_tail)
{
    server_add_event(core, server, "server.gone", end);
    if (server->row.purpose == PURPOSE_WARM && server->row.phase != PHASE_STOPPING &&
        server->rooms.count == 0 && end->reason != END_NO_CAPACITY)
        pool_note_failure(core, server->pool, core->now.wall_ms - server->row.created_at_ms);

    server->is_leaving = true;
    if (release_on_trial(server) != NULL)
        release_end_trial(core, server->pool->release, end, log_tail);
    list_each (struct room, room, &server->rooms, in_server)
        run_lose_server(core, room, end, log_tail);

    if (server->pool != NULL)
        pool_changed(core, server->pool);
    core->may_place = true;
    record_delete(core, &server->record);
    server_remove(core, server);
}

void server_remove(struct core *core, struct server *server)
{
    assert(server->rooms.count == 0);
    if (server->pool != NULL)
        set_counted(core, server, false);
    server->cluster->used_port_count -= port_count(server);
    list_remove(&server->in_cluster);
    list_remove(&server->in_app);
    list_remove(&server->in_pool);
    list_remove(&server->unsent);
    table_remove(&core->servers, &server->by_id);
    table_remove(&core->servers_by_key, &server->by_key);
    timer_cancel(core, &server->drain);
    record_fini(&server->record);
    free(server);
}
