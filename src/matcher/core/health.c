#include "matcher/core/health.h"

#include "matcher/core/cluster.h"

const char *const health_names[HEALTH_LOST + 1] = {
    [HEALTH_HEALTHY] = "healthy", [HEALTH_REFUSING] = "refusing", [HEALTH_DRAINING] = "draining",
    [HEALTH_DRAINED] = "drained", [HEALTH_SILENT] = "silent",     [HEALTH_LOST] = "lost",
};

enum health health_of(const struct cluster *cluster)
{
    if (cluster->link == 0)
        return cluster->row.lost_at_ms == 0 ? HEALTH_SILENT : HEALTH_LOST;
    if (!cluster_is_open(cluster))
        return cluster->servers.count > 0 ? HEALTH_DRAINING : HEALTH_DRAINED;
    return cluster->refusal_message != NULL ? HEALTH_REFUSING : HEALTH_HEALTHY;
}
