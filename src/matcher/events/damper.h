/* Steadies what one region says of its machines. A rise shows at once. A fall in the number wanted,
 * or that a machine can go, shows only once it has held without a break. */
#pragma once

#include "matcher/core/machines.h"

/* Zeroed has seen nothing. */
struct damper {
    /* Item N is when the number wanted fell to N or below, or NEVER if it is above. */
    int64_t *fell_at_ms;
    size_t wanted_count;
    struct table spares;
};

/* Takes note of the fleet, and turns its `wanted_count` and each `can_go` into what is to be told.
 * Returns when those will next change by themselves, or NEVER. */
int64_t damper_apply(struct damper *damper, struct fleet *fleet, int64_t now_ms, int64_t hold_ms);
void damper_fini(struct damper *damper);
