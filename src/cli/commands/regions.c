#include <inttypes.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"

static int64_t sum(const json_t *clusters, const char *key)
{
    int64_t total = 0;
    for (size_t i = 0; i < json_array_size(clusters); i++)
        total += json_get_int(json_array_get(clusters, i), key, 0);
    return total;
}

static void cell_servers(struct buffer *cell, const json_t *clusters)
{
    buffer_format(cell, "%" PRId64, sum(clusters, "servers"));
}

static void cell_ports(struct buffer *cell, const json_t *clusters)
{
    buffer_format(cell, "%" PRId64 "/%" PRId64, sum(clusters, "ports_used"),
                  sum(clusters, "ports"));
}

static void cell_clusters(struct buffer *cell, const json_t *clusters)
{
    size_t index;
    const json_t *cluster;
    json_array_foreach (clusters, index, cluster) {
        buffer_format(cell, "%s%s%s", index == 0 ? "" : ", ", json_get_string(cluster, "name", ""),
                      json_get_bool(cluster, "connected") ? "" : " (not connected)");
    }
}

static const struct column columns[] = {
    {"REGION", "name"},
    {"SERVERS", "clusters", cell_servers},
    {"PORTS", "clusters", cell_ports},
    {"CLUSTERS", "clusters", cell_clusters},
    {0},
};

static const struct listing listing = {"/v1/regions", columns,
                                       "No cluster has joined; `lodge cluster` starts one."};

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return remote_print_list(invocation, &listing, err);
}

const struct command regions_command = {
    "regions", {0}, "List the regions and their clusters", json_only_flags, run};
