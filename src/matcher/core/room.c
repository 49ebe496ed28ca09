#include "matcher/core/room.h"

#include "base/units.h"
#include "matcher/core/app.h"
#include "matcher/core/demand.h"
#include "matcher/core/effects.h"
#include "matcher/core/placement.h"
#include "matcher/core/run.h"
#include "matcher/core/server.h"

enum {
    ARCHIVE_EVERY_MS = SECOND_MS,
    /* Bounds how long one commit can hold up the requests behind it. */
    ARCHIVE_MAX_ROOMS = 500,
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
    if (room->row.state != ROOM_ENDED)
        room->app->live_room_count += step;
    if (room->row.state == ROOM_PENDING)
        room->app->pending_room_count += step;
}

static void on_deadline(struct core *core, struct timer *timer)
{
    struct room *room = container_of(timer, struct room, deadline);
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

struct room *room_add(struct core *core, struct app *app, const struct room_row *row)
{
    struct room *room = memory_new(sizeof(*room));
    *room = (struct room){
        .row = *row,
        .app = app,
        .deadline.fire = on_deadline,
        .idle.fire = on_idle,
    };
    room->row.players = PLAYERS_UNKNOWN;
    record_init(&room->record, ROW_ROOM, &room->row);
    table_add(&core->rooms, &room->by_key, &room->row.key, sizeof(room->row.key));
    list_append(&app->rooms, &room->in_app);
    if (!row->is_replaced)
        table_add_text(&app->names, &room->by_name, room->row.name);
    table_add_text(&app->codes, &room->by_code, room->row.code);
    count(room, true);
    return room;
}

/* People read codes aloud and type them on phones, so 0, O, 1, I and L are left out. */
static void choose_code(struct core *core, const struct app *app, char code[ROOM_CODE_LENGTH + 1])
{
    static const char alphabet[] = "23456789ABCDEFGHJKMNPQRSTUVWXYZ";

    do {
        uint64_t bits;
        core_random_fill(core, &bits, sizeof(bits));
        for (int i = 0; i < ROOM_CODE_LENGTH; i++, bits /= sizeof(alphabet) - 1)
            code[i] = alphabet[bits % (sizeof(alphabet) - 1)];
        code[ROOM_CODE_LENGTH] = '\0';
    } while (table_find_node(&app->codes, code, ROOM_CODE_LENGTH) != NULL);
}

static void replace(struct core *core, struct room *old)
{
    assert(old->row.state == ROOM_ENDED);
    room_give_up(core, old);
    table_remove(&old->app->names, &old->by_name);
    old->row.is_replaced = true;
    record_save(core, &old->record);
}

struct room *room_create(struct core *core, struct app *app, const char *name,
                         const struct room_options *options, const char *actor,
                         struct denial *denial)
{
    if (app->pending_room_count >= MAX_PENDING_ROOMS)
        return deny(denial, DENIED_QUEUE_FULL,
                    "%s already has the limit of %d rooms waiting for capacity", app->row.name,
                    MAX_PENDING_ROOMS);

    auto_arena struct arena arena = {0};
    struct room_row row = {.app = app->row.name, .created_at_ms = core->now.wall_ms};
    if (!demand_fill(&row, &arena, core, app, options, denial))
        return NULL;

    char code[ROOM_CODE_LENGTH + 1];
    choose_code(core, app, code);
    row.key = core_next_key(core, ROW_ROOM);
    row.id = core_random_id(core);
    row.name = name != NULL ? name : row.id.text;
    row.code = code;

    struct room *old = room_find(app, row.name);
    if (old != NULL)
        replace(core, old);
    struct room *room = room_add(core, app, &row);
    room_set_state(core, room, ROOM_PENDING);
    room_add_event(core, room, "room.created", actor);
    return room;
}

void room_resume(struct core *core, struct room *room)
{
    const struct manifest *manifest = room_manifest(room);
    switch (room->row.state) {
    case ROOM_PENDING:
        timer_set_since(core, &room->deadline, room->row.created_at_ms, manifest->queue_timeout_ms);
        placement_enqueue(core, room);
        break;
    case ROOM_STARTING:
        /* The keeper holds the deadline for becoming ready. */
        break;
    case ROOM_ACTIVE:
        timer_set_since(core, &room->deadline, room->row.active_at_ms, manifest->max_lifetime_ms);
        break;
    case ROOM_ENDED:
        if (room->server == NULL)
            room_retire(core, room);
        break;
    }
}

void room_set_state(struct core *core, struct room *room, enum room_state state)
{
    placement_dequeue(core, room);
    timer_cancel(core, &room->deadline);
    timer_cancel(core, &room->idle);

    count(room, false);
    room->row.state = state;
    count(room, true);
    record_save(core, &room->record);
    room_resume(core, room);
}

void room_add_event(struct core *core, const struct room *room, const char *type, const char *actor)
{
    event_add(core, (struct event_row){
                        .type = type,
                        .actor = actor,
                        .app = room->row.app,
                        .release = room->row.release,
                        .room = room->row.name,
                        .room_id = room->row.id,
                        .server = room->row.server,
                        .reason = room->row.end.reason,
                        .message = room->row.end.message,
                    });
}

void room_end(struct core *core, struct room *room, const struct ending *end, const char *actor)
{
    assert(room->row.state != ROOM_ENDED);
    room->row.end = ending_copy(&room->record.arena, end);
    room->row.ended_at_ms = core->now.wall_ms;
    room->row.players = PLAYERS_UNKNOWN;
    room_set_state(core, room, ROOM_ENDED);
    room_add_event(core, room, "room.ended", actor);
    if (room->server != NULL && !run_goes_on(room))
        run_wind_up(core, room);
}

void room_give_up(struct core *core, struct room *room)
{
    if (room->server != NULL && run_goes_on(room))
        run_abandon(core, room);
}

static void on_archive(struct core *core, struct timer *timer)
{
    for (int i = 0; i < ARCHIVE_MAX_ROOMS && core->to_archive.count > 0; i++) {
        struct room *room = list_first(&core->to_archive, struct room, to_archive);
        room->row.is_archived = true;
        batch_put(&core->batch, ROW_ROOM, &room->row);
        room_free(core, room);
    }
    if (core->to_archive.count > 0)
        timer_set_after(core, timer, ARCHIVE_EVERY_MS / 100);
}

void room_retire(struct core *core, struct room *room)
{
    list_move(&core->to_archive, &room->to_archive);
    core->archive.fire = on_archive;
    if (!timer_is_set(&core->archive))
        timer_set_after(core, &core->archive, ARCHIVE_EVERY_MS);
}

void room_free(struct core *core, struct room *room)
{
    placement_dequeue(core, room);
    count(room, false);
    if (!room->row.is_replaced)
        table_remove(&room->app->names, &room->by_name);
    table_remove(&room->app->codes, &room->by_code);
    table_remove(&core->rooms, &room->by_key);
    list_remove(&room->in_app);
    list_remove(&room->in_server);
    list_remove(&room->to_archive);
    timer_cancel(core, &room->deadline);
    timer_cancel(core, &room->idle);
    record_fini(&room->record);
    free(room);
}
