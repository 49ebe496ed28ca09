#include "room.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol.h"

enum {
    DEFAULT_STEPS_PER_SECOND = 8,
    MAX_STEPS_PER_SECOND = 60,
    DEFAULT_APPLES = 5,
    MAX_APPLES = 200,
};

static int setting_read(const json_t *object, const char *key, int fallback, int max)
{
    json_int_t value = json_integer_value(json_object_get(object, key));
    if (value < 1)
        return fallback;
    return value > max ? max : (int)value;
}

void room_refresh(struct room *room)
{
    if (room->is_known)
        return;

    const char *path = getenv("LODGE_ROOMS_FILE");
    json_t *file = path ? json_load_file(path, 0, NULL) : NULL;
    const json_t *entry = json_array_get(json_object_get(file, "rooms"), 0);
    const json_t *config = json_object_get(entry, "config");
    const char *name = json_string_value(json_object_get(entry, "name"));

    room->is_known = name != NULL;
    snprintf(room->name, sizeof room->name, "%s", name ? name : "practice");
    room->max_players = setting_read(entry, "max_players", SEATS, SEATS);
    room->steps_per_second =
        setting_read(config, "speed", DEFAULT_STEPS_PER_SECOND, MAX_STEPS_PER_SECOND);
    room->apples = setting_read(config, "apples", DEFAULT_APPLES, MAX_APPLES);
    json_decref(file);
}
