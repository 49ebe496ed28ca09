#include "matcher/api/room_lookup.h"

#include "matcher/core/room.h"

static void on_rows(struct call *call, const struct batch *rows)
{
    if (rows->write_count > 0)
        call->on_room(call, NULL, rows->writes[0].row);
    else
        call_fail(call, 404, "room_not_found", "%s has never had a room named `%s`", call->app,
                  call->subject);
}

void room_look_up(struct call *call, room_handler *on_found)
{
    const struct app *app = call_require_app(call);
    if (app == NULL)
        return;

    const struct room *room = room_find(app, call->subject);
    if (room != NULL) {
        on_found(call, room, &room->row);
        return;
    }
    call->on_room = on_found;
    call_query(
        call, &(struct query){.type = QUERY_ARCHIVED_ROOM, .app = call->app, .name = call->subject},
        on_rows);
}
