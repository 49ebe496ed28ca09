/* The order in which a room tries regions: as asked, else by its players' pings, else by distance
 * from its caller. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/room_options.h"
#include "matcher/core/state.h"

/* In a room's `regions`: every region that the list does not name. */
#define ANY_REGION "*"

/* Fills in the row's `regions`, from `arena`, and its `basis`. */
bool ranking_fill(struct room_row *row, struct arena *arena, const struct core *core,
                  const struct room_options *options, struct denial *denial);

struct pings pings_copy(struct arena *arena, struct pings pings);
