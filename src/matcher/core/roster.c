#include "matcher/core/roster.h"

#include <string.h>

#include "base/buffer.h"

static int compare_players(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct roster roster_of(struct arena *arena, const char *const *players, size_t count)
{
    const char **sorted = arena_copy(arena, players, count * sizeof(*players));
    qsort(sorted, count, sizeof(*sorted), compare_players);
    return (struct roster){.players = players, .sorted = sorted, .count = count};
}

struct roster roster_parse(struct arena *arena, const char *text)
{
    if (text == NULL)
        return (struct roster){0};
    size_t count = 1;
    for (const char *at = text; (at = strchr(at, '\n')) != NULL; at++)
        count++;

    const char **players = arena_array(arena, const char *, count);
    char *rest = arena_string(arena, text);
    for (size_t i = 0; i < count; i++)
        players[i] = strsep(&rest, "\n");
    return roster_of(arena, players, count);
}

const char *roster_text(struct arena *arena, const struct roster *roster)
{
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < roster->count; i++)
        buffer_format(&text, "%s%s", i == 0 ? "" : "\n", roster->players[i]);
    return arena_string(arena, text.data);
}

bool roster_has(const struct roster *roster, const char *player)
{
    return roster->count > 0 &&
           bsearch(&player, roster->sorted, roster->count, sizeof(player), compare_players) != NULL;
}

bool roster_equal(const struct roster *a, const struct roster *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        if (strcmp(a->sorted[i], b->sorted[i]) != 0)
            return false;
    }
    return a->count == b->count;
}

const char *roster_find_duplicate(const struct roster *roster)
{
    for (size_t i = 1; i < roster->count; i++) {
        if (strcmp(roster->sorted[i - 1], roster->sorted[i]) == 0)
            return roster->sorted[i];
    }
    return NULL;
}
