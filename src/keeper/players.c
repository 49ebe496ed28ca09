#include "keeper/players.h"

#include "model/observed.h"

bool players_init(struct players *players, const struct launch *launch, struct error *err)
{
    *players = (struct players){.count = PLAYERS_UNKNOWN};
    if (launch->players.joined == NULL)
        return true;
    players->count = 0;
    return pattern_init(&players->joined, launch->players.joined, err) &&
           pattern_init(&players->left, launch->players.left, err);
}

bool players_read_line(struct players *players, const struct line *line)
{
    /* Joining is tried first: a count that is too high ends no room that has players in it. */
    if (pattern_matches(&players->joined, line)) {
        if (players->count < INT32_MAX)
            players->count++;
        return true;
    }
    if (pattern_matches(&players->left, line)) {
        if (players->count > 0)
            players->count--;
        return true;
    }
    return false;
}

void players_fini(struct players *players)
{
    pattern_fini(&players->joined);
    pattern_fini(&players->left);
}
