/* Pools, which keep the number of warm servers that the live release's manifest asks for. */
#pragma once

#include "matcher/core/state.h"

struct pool *pool_get(struct release *release, const struct profile *profile,
                      struct region *region);

/* Has core_settle look at the pool. */
void pool_changed(struct core *core, struct pool *pool);
/* The same for each of the release's profiles that wants warm servers in the region. */
void pools_warm_up(struct core *core, struct release *release, struct region *region);
/* Starts or stops warm servers until it has the right number, or can get no more. */
void pool_balance(struct core *core, struct pool *pool);

/* Its oldest idle server, for a room. The pool has one. */
struct server *pool_take_idle(struct core *core, struct pool *pool);

bool pool_is_at_max_servers(const struct pool *pool);

/* Stops a warm server in the region for someone who is waiting, unless a server is stopping
 * already. With a footprint, only its servers count. Returns whether one is now stopping. */
bool pools_make_way(struct core *core, struct region *region, const struct footprint *footprint);

/* A warm server ended by itself, and the pool waits longer each time before it starts another. */
void pool_note_failure(struct core *core, struct pool *pool, int64_t lived_ms);

void pool_free(struct core *core, struct pool *pool);
