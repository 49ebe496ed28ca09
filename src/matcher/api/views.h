/* How the API shows each kind of thing. */
#pragma once

#include "matcher/core/state.h"

enum detail {
    DETAIL_LISTED, /* without the parts that can be large */
    DETAIL_FULL,
};

void view_room(struct buffer *out, const char *key, const struct room_row *room,
               enum detail detail);
void view_release(struct buffer *out, const struct release_row *release,
                  const struct manifest *manifest, enum detail detail);
void view_app(struct buffer *out, const struct app *app);
void view_server(struct buffer *out, const struct server *server);
void view_region(struct buffer *out, const struct region *region);
void view_event(struct buffer *out, const struct event_row *event);
