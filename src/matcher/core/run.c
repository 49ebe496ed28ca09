#include "matcher/core/run.h"

#include "matcher/core/effects.h"
#include "matcher/core/room.h"
#include "matcher/core/server.h"

static bool may_come_back(const struct room *room)
{
    return room->row.end.reason == END_CLUSTER_LOST && room->row.active_at_ms != 0 &&
           room->server->row.phase != PHASE_STOPPING;
}

bool run_goes_on(const struct room *room)
{
    return room->row.state != ROOM_ENDED || may_come_back(room);
}

static void save(struct core *core, const struct room *room, int64_t ended_at_ms)
{
    struct run_row row = {
        .key = room->row.run,
        .room = room->row.key,
        .server = room->row.server,
        .started_at_ms = room->run_started_at_ms,
        .ended_at_ms = ended_at_ms,
    };
    batch_put(&core->batch, ROW_RUN, &row);
}

void run_attach(struct room *room, struct server *server, int64_t started_at_ms)
{
    room->server = server;
    room->run_started_at_ms = started_at_ms;
    list_append(&server->rooms, &room->in_server);
}

static void detach(struct core *core, struct room *room)
{
    save(core, room, core->now.wall_ms);
    list_remove(&room->in_server);
    room->server = NULL;
    if (room->row.state == ROOM_ENDED)
        room_retire(core, room);
}

void run_begin(struct core *core, struct room *room, struct server *server)
{
    const struct profile *profile = server->pool->profile;
    struct room_row *row = &room->row;
    row->run = core_next_key(core, ROW_RUN);
    row->release = server->row.release;
    row->server = server->row.id;
    record_set_text(&room->record, &row->cluster, server->row.cluster);
    record_set_text(&room->record, &row->region, server->row.region);
    /* A deploy may have lowered the limit while the room waited. */
    if (profile->max_players != 0 &&
        (row->max_players == 0 || row->max_players > profile->max_players))
        row->max_players = profile->max_players;

    run_attach(room, server, core->now.wall_ms);
    save(core, room, 0);
    room_set_state(core, room, ROOM_STARTING);
    room_add_event(core, room, "room.started", NULL);
    server_rooms_changed(core, server);
}

static void activate(struct core *core, struct room *room)
{
    struct room_row *row = &room->row;
    if (row->active_at_ms == 0) {
        row->active_at_ms = core->now.wall_ms;
        record_set_text(&room->record, &row->host, room->server->row.host);
        row->ports = ports_copy(&room->record.arena, room->server->row.ports);
    }
    row->end = (struct ending){0};
    row->ended_at_ms = 0;
    room_set_state(core, room, ROOM_ACTIVE);
    room_add_event(core, room, "room.active", NULL);
    room->server->pool->failure_count = 0;
}

void run_observe(struct core *core, struct room *room, const struct observed_room *seen)
{
    if (!run_goes_on(room))
        return;
    if (room->row.state != ROOM_ACTIVE)
        activate(core, room);

    room->row.players = seen->players;
    if (seen->players != 0)
        timer_cancel(core, &room->idle);
    else if (!timer_is_set(&room->idle))
        timer_set_after(core, &room->idle, room_manifest(room)->idle_timeout_ms);
}

void run_fall_silent(struct core *core, struct room *room)
{
    timer_cancel(core, &room->idle);
}

void run_wind_up(struct core *core, struct room *room)
{
    struct server *server = room->server;
    server_rooms_changed(core, server);
    if (server->row.phase != PHASE_STOPPING)
        detach(core, room);
}

void run_abandon(struct core *core, struct room *room)
{
    struct server *server = room->server;
    detach(core, room);
    server_rooms_changed(core, server);
}

/* Whether a room that never became active is blameless for its server's end. */
static bool deserves_another_server(const struct room *room, const struct ending *end)
{
    const struct server_row *server = &room->server->row;
    return room->row.state == ROOM_STARTING &&
           (end->reason == END_NO_CAPACITY ||
            (server->purpose == PURPOSE_WARM && server->phase == PHASE_READY));
}

static void requeue(struct core *core, struct room *room)
{
    room_add_event(core, room, "room.requeued", NULL);
    room->row.run = 0;
    room->row.server = (struct id){0};
    room->row.cluster = NULL;
    room->row.region = NULL;
    room_set_state(core, room, ROOM_PENDING);
}

void run_lose_server(struct core *core, struct room *room, const struct ending *end,
                     const char *log_tail)
{
    bool gets_another = deserves_another_server(room, end);
    bool ended_unseen = room->row.state == ROOM_ENDED && may_come_back(room);
    detach(core, room);

    if (gets_another) {
        requeue(core, room);
    } else if (room->row.state != ROOM_ENDED) {
        if (room->row.state == ROOM_STARTING)
            record_set_text(&room->record, &room->row.log_tail, log_tail);
        room_end(core, room, end, NULL);
    } else if (ended_unseen) {
        room->row.end = ending_copy(&room->record.arena, end);
        record_save(core, &room->record);
    } else {
        /* We know why it ended, since we asked; the server adds only how. */
        room->row.end.has_exit_code = end->has_exit_code;
        room->row.end.exit_code = end->exit_code;
        room->row.end.signal = end->signal;
        record_save(core, &room->record);
    }
}
