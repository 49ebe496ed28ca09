/* A cluster's state, as operators are shown it. */
#pragma once

#include "matcher/core/state.h"

enum health {
    HEALTH_HEALTHY,
    HEALTH_REFUSING,
    HEALTH_DRAINING,
    HEALTH_DRAINED,
    HEALTH_SILENT,
    HEALTH_LOST,
};

extern const char *const health_names[HEALTH_LOST + 1];

enum health health_of(const struct cluster *cluster);
