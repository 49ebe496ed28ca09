/* How many machines each region wants, and which of those that it has can go.
 *
 * Invariants:
 *  - A region wants at least one machine, and at least as many as hold rooms.
 *  - A machine that holds a room cannot go, and those that take rooms never go below the number
 *    that is wanted for the load.
 */
#pragma once

#include "matcher/core/health.h"

struct machine {
    const struct cluster *cluster;
    enum health health;
    size_t room_count;
    bool can_go;
};

/* One region's. */
struct fleet {
    const struct region *region;
    struct machine *machines; /* in the order in which they should go */
    size_t machine_count;
    size_t wanted_count;
    size_t present_count; /* those that are not lost */
    size_t removable_count;
};

struct fleets {
    struct fleet *items;
    size_t count;
};

/* For each region that has a cluster. It lasts as long as the arena, and until the core's next
 * input. Takes time in proportion to the servers, however many rooms there are. */
struct fleets machines_survey(struct arena *arena, const struct core *core);
