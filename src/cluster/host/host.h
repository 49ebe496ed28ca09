/* The provider whose servers are processes on the cluster's own machine. */
#pragma once

#include "cluster/provider.h"

extern const struct provider_type host_provider;
