/* A provider makes servers exist somewhere. What they do once they exist goes over their keepers'
 * links, and is none of its business. */
#pragma once

#include <uv.h>

#include "cluster/cluster.h"
#include "cluster/data_folder.h"
#include "model/folder/start_file.h"

struct provider_options {
    uv_loop_t *loop;
    /* Both outlive the provider. The public host is known by the first start. */
    const struct cluster_options *cluster;
    const struct data_folder *folder;

    /* Nothing is left of a server. `ending` stands unless its keeper told of one. It runs once for
     * each server started or adopted, and may do so from within start, adopt or cancel. */
    void (*on_ended)(const struct id *server, const struct ending *ending, void *context);
    void *context;
};

/* The first member of each provider's own state. */
struct provider {
    uint32_t port_count;
};

struct provider_type {
    const char *name;
    struct provider *(*open)(const struct provider_options *options, struct error *err);
    /* The server's folder exists, and is empty. Its keeper is to dial with `token`. */
    void (*start)(struct provider *provider, const struct wanted *wanted,
                  const struct secret *token);
    /* Takes over a server whose folder an earlier cluster left. `start` is NULL if its start file
     * cannot be read. False if it was never begun, so that it can be started afresh. */
    bool (*adopt)(struct provider *provider, const struct id *server,
                  const struct start_file *start);
    /* The server is to stop. Gives up a start that has no keeper yet. A keeper is asked through its
     * link, and is ended by force if it is still there well after its game's grace. */
    void (*cancel)(struct provider *provider, const struct id *server);
    /* Leaves the servers running. */
    void (*close)(struct provider *provider);
};

/* NULL gives the default. */
const struct provider_type *provider_find(const char *name, struct error *err);
