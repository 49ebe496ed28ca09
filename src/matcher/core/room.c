#include "matcher/core/room.h"

#include "base/units.h"
#include "matcher/core/always_on.h"
#include "matcher/core/app.h"
#include "matcher/core/canary.h"
#include "matcher/core/code.h"
#include "matcher/core/demand.h"
#include "matcher/core/effects.h"
#include "matcher/core/failover.h"
#include "matcher/core/history.h"
#include "matcher/core/match.h"
#include "matcher/core/placement.h"
#include "matcher/core/quickmatch.h"
#include "matcher/core/routing.h"
#include "matcher/core/run.h"
#include "matcher/core/seat.h"
#include "matcher/core/selection_json.h"
#include "matcher/core/shelf.h"
#include "matcher/usage/ledger.h"

enum {
    SECOND_CHANCES = 2,
};

struct room *room_find(const struct app *app, const char *name)
{
    return table_find_text(&app->names, name, struct room, by_name);
}

struct room *room_find_by_key(const struct core *core, uint64_t key)
{
    return table_find(&core->rooms, &key, sizeof(key), struct room, by_key);
}

const struct manifest *room_manifest(const struct room *room)
{
    return app_release(room->app, room->row.release)->manifest;
}

static void count(struct room *room, bool adds)
{
    size_t step = adds ? 1 : (size_t)-1;
    if (room->row.state == ROOM_ENDED)
        return;
    if (!room->row.is_gathering)
        room->app->live_room_count += step;
    if (room->row.creator != NULL)
        room->app->player_room_count += step;
    if (room->row.state == ROOM_PENDING)
        room->app->pending_room_count += step;
    if (room->row.state == ROOM_PENDING && room->selection != NULL)
        room->app->selecting_room_count += step;
}

static void on_deadline(struct core *core, struct timer *timer)
{
    struct room *room = container_of(timer, struct room, deadline);
    if (room->row.is_gathering) {
        match_time_out(core, room);
        return;
    }
    if (room->row.is_held) {
        failover_let_go(core, room);
        return;
    }
    if (room->row.state == ROOM_STARTING) {
        routing_time_out(core, room);
        return;
    }
    bool is_pending = room->row.state == ROOM_PENDING;
    auto_buffer struct buffer message = {0};
    if (is_pending)
        placement_explain(&message, core, room);
    else
        buffer_format(&message, "it reached max_lifetime (%s)",
                      duration_text(room_manifest(room)->max_lifetime_ms).text);

    struct ending end = {
        .reason = is_pending ? END_NO_CAPACITY : END_LIFETIME,
        .message = buffer_text(&message),
    };
    room_end(core, room, &end, NULL);
}

static void on_idle(struct core *core, struct timer *timer)
{
    struct room *room = container_of(timer, struct room, idle);
    auto_free char *message =
        string_format("it was empty for idle_timeout (%s)",
                      duration_text(room_manifest(room)->idle_timeout_ms).text);
    room_end(core, room, &(struct ending){.reason = END_IDLE, .message = message}, NULL);
}

/* We wrote the text, from a selection that had passed its check. */
static const struct selection *parse_selection(struct arena *arena, const char *text)
{
    struct error ignored;
    auto_json json_t *object = text == NULL ? NULL : json_parse(text, strlen(text), &ignored);
    return object == NULL ? NULL : selection_read(arena, object, &ignored);
}

struct room *room_add(struct core *core, struct app *app, const struct room_row *row)
{
    struct room *room = memory_new(sizeof(*room));
    *room = (struct room){
        .row = *row,
        .app = app,
        .second_chances = SECOND_CHANCES,
        .game_players = PLAYERS_UNKNOWN,
        .edge_players = PLAYERS_UNKNOWN,
        .deadline.fire = on_deadline,
        .idle.fire = on_idle,
    };
    room->row.players = PLAYERS_UNKNOWN;
    record_init(&room->record, ROW_ROOM, &room->row);
    table_add(&core->rooms, &room->by_key, &room->row.key, sizeof(room->row.key));
    list_append(&app->rooms, &room->in_app);
    app->room_counts[room->row.state]++;
    if (!row->is_replaced) {
        table_add_text(&app->names, &room->by_name, room->row.name);
        code_index(room);
    }
    if (row->is_public)
        list_append(&app->public_rooms, &room->in_public);
    if (row->kind == ROOM_ALWAYS_ON)
        list_append(&app->always_on_rooms, &room->in_always_on);
    if (row->kind == ROOM_MATCH)
        match_index(room);
    routing_resume(core, room);
    room->roster = roster_parse(&room->record.arena, row->roster);
    room->selection = parse_selection(&room->record.arena, row->selection);
    count(room, true);
    return room;
}

static void unname(struct room *room)
{
    table_remove(&room->app->names, &room->by_name);
    code_unindex(room);
}

static void replace(struct core *core, struct room *old)
{
    assert(old->row.state == ROOM_ENDED);
    if (old->server != NULL && run_goes_on(old))
        run_overtake(core, old);
    unname(old);
    old->row.is_replaced = true;
    record_save(core, &old->record);
}

static bool may_create(const struct app *app, const struct room_options *options,
                       struct denial *denial)
{
    uint32_t max_rooms = app->live == NULL ? 0 : app->live->manifest->access.max_rooms;
    if (options->may_not_create)
        (void)deny(denial, DENIED_MAY_NOT_CREATE, "this caller may not make a room");
    else if (options->player != NULL && app->player_room_count >= max_rooms)
        (void)deny(denial, DENIED_TOO_MANY_ROOMS,
                   "players have made as many rooms as access.max_rooms allows (%u)", max_rooms);
    else if (app->pending_room_count >= MAX_PENDING_ROOMS)
        (void)deny(denial, DENIED_TOO_MANY_ROOMS,
                   "%s already has the limit of %d rooms waiting for capacity", app->row.name,
                   MAX_PENDING_ROOMS);
    else
        return true;
    return false;
}

/* With `restart: on_failure`, a room that found nowhere to go when its cluster was lost fails over
 * once it is asked for again. */
static bool may_go_on(const struct shelf *shelf, const struct room_row *row,
                      const struct room_options *options, struct denial *denial)
{
    return shelf == NULL || options->is_forced ||
           (shelf_is_stranded(shelf) &&
            app_release(shelf->app, row->release)->manifest->restart.is_on_failure) ||
           shelf_check_settled(shelf, denial);
}

struct room *room_create(struct core *core, struct app *app, const struct room_row *seed,
                         const struct room_options *asked, const char *actor, struct denial *denial)
{
    struct shelf *shelf = seed->name == NULL ? NULL : shelf_find(app, seed->name);
    bool comes_back = shelf_can_wake(shelf) && seed->kind == ROOM_NAMED;
    bool is_visitor = comes_back && !shelf_is_for(shelf, asked);
    struct room_options options = is_visitor ? room_options_only_place(asked) : *asked;
    if (comes_back)
        shelf_recall(shelf, &options);

    auto_arena struct arena arena = {0};
    struct room_row row = *seed;
    if (!demand_fill(&row, &arena, core, app, &options, denial) ||
        !may_create(app, &options, denial) || !may_go_on(shelf, &row, &options, denial))
        return NULL;
    if (options.code != NULL && !is_visitor && !code_check_free(app, options.code, shelf, denial))
        return NULL;

    if (seed->kind == ROOM_NAMED && seed->name != NULL && always_on_reserves(app, seed->name))
        return deny(denial, DENIED_INVALID, "the name `%s` is kept for an always-on room",
                    seed->name);
    if (!row.is_pinned && row.kind != ROOM_ALWAYS_ON && canary_takes_room(app, row.profile))
        row.release = app->canary->row.number;

    struct code code = code_choose(core, app);
    row.key = core_next_key(core, ROW_ROOM);
    row.id = core_random_id(core);
    row.app = app->row.name;
    row.name = seed->name ?: row.id.text;
    row.code = shelf != NULL ? shelf->row.code : options.code ?: code.text;
    row.creator = shelf != NULL && comes_back ? shelf->row.creator : seed->creator ?: options.player;
    row.created_at_ms = core->now.wall_ms;

    struct room *old = room_find(app, row.name);
    if (old != NULL)
        replace(core, old);
    struct room *room = room_add(core, app, &row);
    room_set_state(core, room, ROOM_PENDING);
    room_add_event(core, room, "room.created", actor);
    return room;
}

void room_finish_gathering(struct core *core, struct room *room, const char *actor)
{
    count(room, false);
    room->row.is_gathering = false;
    count(room, true);
    room->row.created_at_ms = core->now.wall_ms;
    room_set_state(core, room, ROOM_PENDING);
    room_add_event(core, room, "room.created", actor);
}

void room_resume(struct core *core, struct room *room)
{
    const struct room_row *row = &room->row;
    const struct manifest *manifest = room_manifest(room);
    switch (row->state) {
    case ROOM_PENDING:
        if (row->is_held) {
            failover_hold(core, room);
            break;
        }
        if (row->kind != ROOM_ALWAYS_ON)
            timer_set_limit(core, &room->deadline, room_queued_at_ms(row),
                            row->is_gathering ? manifest->roster_timeout_ms
                                              : manifest->queue_timeout_ms);
        if (!row->is_gathering)
            placement_enqueue(core, room);
        break;
    case ROOM_STARTING:
        /* The keeper holds the deadline for becoming ready. */
        if (routing_is_awaited(row) && row->is_edge_only)
            timer_set_after(core, &room->deadline, MAX(manifest->queue_timeout_ms, SECOND_MS));
        break;
    case ROOM_ACTIVE:
        if (row->kind != ROOM_ALWAYS_ON)
            timer_set_limit(core, &room->deadline, row->active_at_ms, manifest->max_lifetime_ms);
        break;
    case ROOM_ENDED:
        history_consider(core, room);
        break;
    }
    room_occupancy_changed(core, room);
}

void room_set_state(struct core *core, struct room *room, enum room_state state)
{
    placement_dequeue(core, room);
    timer_cancel(core, &room->deadline);

    ledger_change_room(core, room, state);
    count(room, false);
    room->app->room_counts[room->row.state]--;
    room->app->room_counts[state]++;
    room->row.state = state;
    count(room, true);
    if (room->server != NULL)
        census_note_change(core, room->server);
    record_save(core, &room->record);
    room_resume(core, room);
}

struct event_row room_event(const struct room *room, const char *type)
{
    return (struct event_row){
        .type = type,
        .app = room->row.app,
        .release = room->row.release,
        .room = room->row.name,
        .room_id = room->row.id,
        .room_key = room->row.key,
        .server = room->row.server,
        .reason = room->row.end.reason,
        .message = room->row.end.message,
    };
}

void room_add_event(struct core *core, const struct room *room, const char *type, const char *actor)
{
    struct event_row event = room_event(room, type);
    event.actor = actor;
    if (!room->row.is_gathering)
        event_add(core, event);
}

void room_occupancy_changed(struct core *core, struct room *room)
{
    room->row.seats_taken = seats_taken(room);
    quickmatch_refile(room);
    if (room->row.kind == ROOM_ALWAYS_ON) {
        always_on_room_changed(core, room);
        return;
    }

    /* While its cluster is silent, nobody knows that it is still empty. */
    bool is_empty = room->row.state == ROOM_ACTIVE && room->row.players == 0 &&
                    room->row.seats_taken == 0 && room->server->cluster->link != 0;
    if (!is_empty)
        timer_cancel(core, &room->idle);
    else if (!timer_is_set(&room->idle))
        timer_set_after(core, &room->idle, room_manifest(room)->idle_timeout_ms);
}

void room_deserted(struct core *core, struct room *room)
{
    struct ending end = {.reason = END_IDLE, .message = "nobody was waiting for it any more"};
    if (room->row.state == ROOM_PENDING && room_is_matchmade(&room->row))
        room_end(core, room, &end, NULL);
    history_consider(core, room);
}

void room_end(struct core *core, struct room *room, const struct ending *end, const char *actor)
{
    assert(room->row.state != ROOM_ENDED);
    room->row.end = ending_copy(&room->record.arena, end);
    room->row.ended_at_ms = core->now.wall_ms;
    /* One whose cluster was lost may yet be active again, and then fail over. */
    if (end->reason != END_CLUSTER_LOST)
        room->row.selection = NULL;
    room->row.players = PLAYERS_UNKNOWN;
    if (room->row.active_at_ms != 0) {
        seats_clear(core, room);
    } else {
        seats_await_news(core, room);
        shelf_forget_run(core, room);
    }
    room_set_state(core, room, ROOM_ENDED);
    room_add_event(core, room, "room.ended", actor);
    canary_note_ending(core, room, &room->row.end);
    if (room->server != NULL && !run_goes_on(room))
        run_wind_up(core, room);
}

void room_give_up(struct core *core, struct room *room)
{
    if (room->server != NULL && run_goes_on(room))
        run_abandon(core, room);
}

void room_free(struct core *core, struct room *room)
{
    table_each (struct seat, seat, &room->seats, by_player)
        seat_free(core, seat);
    placement_dequeue(core, room);
    quickmatch_withdraw(room);
    match_unindex(room);
    count(room, false);
    if (!room->row.is_replaced)
        unname(room);
    table_remove(&core->rooms, &room->by_key);
    list_remove(&room->in_app);
    room->app->room_counts[room->row.state]--;
    list_remove(&room->in_public);
    list_remove(&room->in_always_on);
    list_remove(&room->in_steward);
    list_remove(&room->in_server);
    list_remove(&room->to_archive);
    timer_cancel(core, &room->deadline);
    timer_cancel(core, &room->idle);
    record_fini(&room->record);
    free(room->own_labels);
    free(room->own_config);
    free(room);
}
