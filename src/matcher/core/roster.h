/* The players of a whole-roster match. A row holds them as text, one a line. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum {
    ROSTER_MAX_PLAYERS = 1000,
};

struct roster {
    const char *const *players; /* in the order in which they were given */
    const char *const *sorted;
    size_t count;
};

/* Keeps pointing at `players`. */
struct roster roster_of(struct arena *arena, const char *const *players, size_t count);
/* NULL gives an empty one. */
struct roster roster_parse(struct arena *arena, const char *text);
const char *roster_text(struct arena *arena, const struct roster *roster);

bool roster_has(const struct roster *roster, const char *player);
/* Whether they have the same players, in any order. */
bool roster_equal(const struct roster *a, const struct roster *b);
/* A player who is listed twice, or NULL. */
const char *roster_find_duplicate(const struct roster *roster);
