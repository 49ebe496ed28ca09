#include "model/observed.h"

#include "base/json_writer.h"
#include "base/text.h"

static const char *const state_names[] = {
    [OBSERVED_STARTING] = "starting",
    [OBSERVED_READY] = "ready",
    [OBSERVED_STOPPING] = "stopping",
    [OBSERVED_GONE] = "gone",
};

void observed_write(struct buffer *out, const char *key, const struct observed *observed)
{
    json_open_object(out, key);
    json_put_string(out, "server", observed->server.text);
    json_put_int(out, "revision", (int64_t)observed->revision);
    json_put_string(out, "state", state_names[observed->state]);
    json_put_int(out, "pid", observed->pid);
    json_put_string(out, "app", observed->app);
    json_put_int(out, "release", observed->release);
    json_put_string(out, "profile", observed->profile);
    json_put_string(out, "host", observed->host);
    ports_write(out, "ports", observed->ports);

    json_open_array(out, "rooms");
    for (size_t i = 0; i < observed->room_count; i++) {
        json_open_object(out, NULL);
        json_put_int(out, "run", (int64_t)observed->rooms[i].run);
        json_put_int_or_null(out, "players", observed->rooms[i].players);
        json_close_object(out);
    }
    json_close_array(out);

    if (observed->state == OBSERVED_GONE) {
        ending_write(out, "end", &observed->end);
        json_put_string(out, "log_tail", observed->log_tail);
    }
    json_close_object(out);
}

static void read_rooms(struct observed *observed, struct arena *arena, const json_t *array)
{
    observed->room_count = json_array_size(array);
    struct observed_room *rooms = arena_array(arena, struct observed_room, observed->room_count);
    for (size_t i = 0; i < observed->room_count; i++) {
        const json_t *item = json_array_get(array, i);
        int64_t players = PLAYERS_UNKNOWN;
        json_to_int(json_object_get(item, "players"), 0, INT32_MAX, &players);
        rooms[i] = (struct observed_room){
            .run = (uint64_t)json_get_int(item, "run", 0),
            .players = (int32_t)players,
        };
    }
    observed->rooms = rooms;
}

bool observed_read(struct observed *observed, struct arena *arena, const json_t *object,
                   struct error *err)
{
    *observed = (struct observed){
        .revision = (uint64_t)json_get_int(object, "revision", 0),
        .pid = (int32_t)json_get_int(object, "pid", 0),
        .app = arena_string(arena, json_get_string(object, "app", "")),
        .release = (uint32_t)json_get_int(object, "release", 0),
        .profile = arena_string(arena, json_get_string(object, "profile", "")),
        .host = arena_string(arena, json_get_string(object, "host", "")),
        .end = ending_read(arena, json_object_get(object, "end")),
        .log_tail = arena_string(arena, json_get_string(object, "log_tail", NULL)),
    };
    int state =
        text_index(state_names, ARRAY_LENGTH(state_names), json_get_string(object, "state", NULL));
    if (!id_parse(&observed->server, json_get_string(object, "server", NULL)) || state < 0)
        return error_set(err, "an observed record has no valid server or state");
    observed->state = (enum observed_state)state;
    if (observed->state == OBSERVED_GONE && observed->end.reason == END_NONE)
        return error_set(err, "server %s is gone without a reason", observed->server.text);

    read_rooms(observed, arena, json_object_get(object, "rooms"));
    return ports_read(&observed->ports, arena, json_object_get(object, "ports"), err);
}
