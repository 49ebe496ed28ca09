/* The wanted records that the core sends to clusters. */
#pragma once

#include "matcher/core/state.h"

/* Adds the server's present wanted record to the batch, if its cluster is in touch. */
void order_server(struct core *core, const struct server *server);
/* For a server that the core no longer holds. `state` is stopped or forgotten. */
void order_final(struct core *core, const struct cluster *cluster, const struct id *server,
                 enum wanted_state state);
