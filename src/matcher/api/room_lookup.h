/* Finds the latest room of the name in a call's path, in the core or else in history. */
#pragma once

#include "matcher/api/call.h"

/* `room` is NULL for a room from history, whose row is committed; the core may then be gone. */
typedef void room_handler(struct call *call, const struct room *room, const struct room_row *row);

/* Takes over the call, and hands it to `on_found` or fails it. */
void room_look_up(struct call *call, room_handler *on_found);
