/* The routes under /rooms. */
#include "base/text.h"
#include "matcher/api/await.h"
#include "matcher/api/input.h"
#include "matcher/api/page.h"
#include "matcher/api/room_lookup.h"
#include "matcher/api/room_options.h"
#include "matcher/api/routes.h"
#include "matcher/api/views.h"
#include "matcher/core/room.h"
#include "model/names.h"

enum {
    /* A page ends after looking at this many rooms, however few of them were asked for. */
    LIST_MAX_VISITS = 20000,
};

static const struct record *find_record(const struct call *call, uint64_t key)
{
    const struct room *room = room_find_by_key(call_core(call), key);
    return room == NULL ? NULL : &room->record;
}

static bool is_settled(const void *row)
{
    const struct room_row *room = row;
    return room->state == ROOM_ACTIVE || room->state == ROOM_ENDED;
}

static void answer_shown(struct call *call, const void *row, uint64_t batch)
{
    view_room(&call->reply, NULL, row, DETAIL_FULL);
    call_reply_after(call, 200, batch);
}

static void answer_opened(struct call *call, const void *row, uint64_t batch)
{
    const struct room_row *room = row;
    if (room->state == ROOM_ENDED) {
        call_fail_ended(call, &room->end, room->log_tail, batch);
        return;
    }
    view_room(&call->reply, NULL, room, DETAIL_FULL);
    call_reply_after(call, room->state == ROOM_ACTIVE ? call->status : 202, batch);
}

/* A name made from the key finds the same room again, with nothing more to store or expire. */
static const char *name_from_key(struct call *call)
{
    const char *key = http_header(call->request, "Idempotency-Key");
    if (key == NULL || *key == '\0')
        return NULL;
    return arena_string_bytes(&call->arena, token_hash_of(key).text, 24);
}

void rooms_open(struct call *call)
{
    static const struct await_type opened = {ROW_ROOM, find_record, is_settled, answer_opened};

    const char *name = name_from_key(call);
    struct room_options options;
    int64_t wait_ms = 0;
    struct error err;
    if (!input_wait(call, &wait_ms, &err) || !input_string(call->body, "name", &name, &err) ||
        (name != NULL && !room_name_check(name, &err)) ||
        !room_options_read(&options, call, &err)) {
        call_fail_invalid(call, &err);
        return;
    }

    bool is_new;
    struct denial denial;
    const struct room *room = core_open_room(call_core(call), clock_now(), call->app, name,
                                             &options, call->caller.actor, &is_new, &denial);
    if (room == NULL) {
        call_deny(call, &denial);
        return;
    }
    call->status = is_new ? 201 : 200;
    call_await(call, &opened, &room->record, wait_ms);
}

static void show(struct call *call, const struct room *room, const struct room_row *row)
{
    static const struct await_type shown = {ROW_ROOM, find_record, is_settled, answer_shown};

    int64_t wait_ms = 0;
    struct error err;
    if (!input_wait(call, &wait_ms, &err))
        call_fail_invalid(call, &err);
    else if (room == NULL)
        answer_shown(call, row, 0);
    else
        call_await(call, &shown, &room->record, wait_ms);
}

void rooms_show(struct call *call)
{
    room_look_up(call, show);
}

static void end(struct call *call, const struct room *room, const struct room_row *row)
{
    if (room == NULL) {
        call_reply(call, 204);
        return;
    }
    core_end_room(call_core(call), clock_now(), row->key, call->caller.actor);
    call_reply_after_all(call, 204);
}

void rooms_end(struct call *call)
{
    room_look_up(call, end);
}

static void list_history(struct call *call, const struct batch *rows)
{
    struct page *page = call->state;
    for (size_t i = 0; i < rows->write_count && page_admit(page, rows->writes[i].key); i++)
        view_room(page->out, NULL, rows->writes[i].row, DETAIL_LISTED);
    page_end(page);
    call_reply(call, 200);
}

/* The cursor's room may have been archived since; then the search starts from the oldest. */
static const struct list_node *first_after(const struct call *call, const struct app *app,
                                           uint64_t cursor)
{
    const struct room *last = room_find_by_key(call_core(call), cursor);
    if (last != NULL && last->app == app)
        return last->in_app.next;

    const struct list_node *node = app->rooms.first;
    while (node != NULL && list_item(node, struct room, in_app)->row.key <= cursor)
        node = node->next;
    return node;
}

/* `state` is -1 for any but ended. */
static void list_live(struct call *call, const struct app *app, struct page *page, int state)
{
    size_t visit_count = 0;
    for (const struct list_node *node = first_after(call, app, page->cursor); node != NULL;
         node = node->next) {
        const struct room_row *row = &list_item(node, struct room, in_app)->row;
        if (state < 0 ? row->state != ROOM_ENDED : (int)row->state == state) {
            if (!page_admit(page, row->key))
                break;
            view_room(page->out, NULL, row, DETAIL_LISTED);
        }
        if (++visit_count == LIST_MAX_VISITS) {
            page_cut(page, row->key);
            break;
        }
    }
    page_end(page);
    call_reply_after_all(call, 200);
}

void rooms_list(struct call *call)
{
    const char *state_name = http_query(call->request, "state") ?: "";
    int state = text_index(room_state_names, ARRAY_LENGTH(room_state_names), state_name);
    if (state < 0 && *state_name != '\0') {
        call_fail(call, 400, "invalid_request",
                  "state must be pending, starting, active or ended, not `%s`", state_name);
        return;
    }

    struct page *page = call->state = arena_new(&call->arena, sizeof(*page));
    const struct app *app = call_require_app(call);
    if (app == NULL || !page_begin(page, call))
        return;
    if (state != ROOM_ENDED) {
        list_live(call, app, page, state);
        return;
    }
    struct query query = {
        .type = QUERY_ENDED_ROOMS,
        .app = call->app,
        .cursor = page->cursor ?: INT64_MAX,
        .limit = page->limit + 1,
    };
    call_query(call, &query, list_history);
}
