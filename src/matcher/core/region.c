#include "matcher/core/region.h"

#include "matcher/core/effects.h"
#include "matcher/core/pool.h"

struct region *region_find(const struct core *core, const char *name)
{
    struct region *region = table_find_text(&core->regions, name, struct region, by_name);
    return region != NULL && region->clusters.count > 0 ? region : NULL;
}

void regions_describe(struct buffer *out, const struct core *core)
{
    const char *separator = "";
    table_each (const struct region, region, &core->regions, by_name) {
        if (region->clusters.count > 0) {
            buffer_format(out, "%s%s", separator, region->name);
            separator = ", ";
        }
    }
}

bool region_is_in_touch(const struct region *region)
{
    list_each (const struct cluster, cluster, &region->clusters, in_region) {
        if (cluster->link != 0 && !cluster->is_closing)
            return true;
    }
    return false;
}

struct region *region_get(struct core *core, const char *name)
{
    struct region *region = table_find_text(&core->regions, name, struct region, by_name);
    if (region == NULL) {
        region = memory_new(sizeof(*region));
        region->name = string_copy(name);
        table_add_text(&core->regions, &region->by_name, region->name);
    }
    return region;
}

static bool takes_servers(const struct cluster *cluster)
{
    return cluster->link != 0 && !cluster->is_closing && !timer_is_set(&cluster->refusal);
}

struct cluster *region_pick_cluster(const struct region *region, size_t port_count)
{
    struct cluster *best = NULL;
    list_each (struct cluster, cluster, &region->clusters, in_region) {
        if (takes_servers(cluster) &&
            cluster->used_port_count + port_count <= cluster->row.port_count &&
            (best == NULL || cluster->servers.count > best->servers.count))
            best = cluster;
    }
    return best;
}

bool region_free_ports(struct core *core, struct region *region, size_t port_count)
{
    list_each (const struct cluster, cluster, &region->clusters, in_region) {
        if (cluster->link != 0 && cluster->row.port_count >= port_count) {
            region->is_short_of_ports = true;
            return pools_make_way(core, region, NULL);
        }
    }
    return false;
}

void region_free(struct core *core, struct region *region)
{
    table_remove(&core->regions, &region->by_name);
    free(region->name);
    free(region);
}
