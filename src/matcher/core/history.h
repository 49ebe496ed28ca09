/* Moves ended rooms out of memory. The store can find a room by name only once it is archived, and
 * archiving many at once keeps those indexes off the path of a request. */
#pragma once

#include "matcher/core/state.h"

/* Has the room archived soon, if it has ended and has neither a server nor a seat. */
void history_consider(struct core *core, struct room *room);
