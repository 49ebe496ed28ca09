/* Quickmatch: the fullest room of a group that has seats for the whole party, else a new one.
 *
 * Rooms that are still starting count too, so a rush makes only as many as it fills.
 */
#pragma once

#include "matcher/core/join.h"

struct seat *quickmatch_join(struct core *core, struct app *app, const struct join *join,
                             bool *made_room, struct denial *denial);

/* Files a room by its free seats, or takes it out if it is not to be offered. Call it after any
 * change to either. */
void quickmatch_refile(struct room *room);
void quickmatch_withdraw(struct room *room);
