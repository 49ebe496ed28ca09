/* Regions, and the capacity of their clusters. A region lives as long as the core. */
#pragma once

#include "base/buffer.h"
#include "matcher/core/state.h"

/* NULL unless it has a cluster, in touch or not. */
struct region *region_find(const struct core *core, const char *name);
/* Appends the names of all that region_find knows, as "eu, us". */
void regions_describe(struct buffer *out, const struct core *core);
bool region_is_in_touch(const struct region *region);

struct region *region_get(struct core *core, const char *name);
/* The fullest cluster that can take a server with that many ports now, or NULL. */
struct cluster *region_pick_cluster(const struct region *region, size_t port_count);
/* Works towards free ports, at the cost of a warm server. Returns whether some are on their way. */
bool region_free_ports(struct core *core, struct region *region, size_t port_count);
void region_free(struct core *core, struct region *region);
