/* The room that this server plays. This is all that the game knows of Lodge. */
#pragma once

#include <stdbool.h>

enum {
    ROOM_NAME_MAX_BYTES = 2048,
};

struct room {
    bool is_known;
    char name[ROOM_NAME_MAX_BYTES + 1];
    int max_players;
    /* From its config, such as {"speed": 12, "apples": 20}. */
    int steps_per_second;
    int apples;
};

/* Fills in a zeroed room. A warm server starts before it has one, so call this whenever a player
 * calls: Lodge writes the rooms file before it gives out the address. Until then, and without
 * Lodge, the room has the defaults. */
void room_refresh(struct room *room);
