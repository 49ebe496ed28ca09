/* Whole-roster matches, for players who met elsewhere.
 *
 * The first to join fixes the roster, and makes a room that is gathering: it is stored, but nobody
 * is shown it, and it gets no server until every player has a seat. Only a player on the roster can
 * change anything, and a player is in one match at a time.
 */
#pragma once

#include "matcher/core/join.h"

/* The latest room with that key, ended or not. */
struct room *match_find(const struct app *app, const char *key);
void match_index(struct room *room);
void match_unindex(struct room *room);

struct seat *match_join(struct core *core, struct app *app, const struct join *join,
                        bool *made_room, struct denial *denial);
/* The room is live. Before it is active, this cancels it for everyone. */
void match_leave(struct core *core, struct room *room, const char *player);
void match_end_if_all_left(struct core *core, struct room *room);
/* Its roster did not gather in time. */
void match_time_out(struct core *core, struct room *room);
