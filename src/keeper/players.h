/* Counts a game's players by the lines that it logs. */
#pragma once

#include "keeper/pattern.h"
#include "model/launch.h"

struct players {
    struct pattern joined;
    struct pattern left;
    int32_t count; /* or PLAYERS_UNKNOWN */
};

/* Needs players_fini even if it fails. */
bool players_init(struct players *players, const struct launch *launch, struct error *err);
/* Returns whether the line told of a player. */
bool players_read_line(struct players *players, const struct line *line);
void players_fini(struct players *players);
