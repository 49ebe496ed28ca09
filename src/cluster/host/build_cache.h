/* The builds on this machine, in builds/ in the data folder. Those that are missing are fetched on
 * a thread of their own, one at a time, and once however many servers wait for them. */
#pragma once

#include <uv.h>

#include "base/list.h"
#include "cluster/cluster.h"

/* To stop waiting, take `node` out of its list. The fetch goes on, for the next server. */
struct build_waiter {
    struct list_node node;
    /* `failure` is NULL if the build is there now. */
    void (*on_fetched)(struct build_waiter *waiter, const struct error *failure);
};

/* `cluster` outlives the cache. NULL on failure. */
struct build_cache *build_cache_new(uv_loop_t *loop, const struct cluster_options *cluster,
                                    const char *data_path, struct error *err);
/* Every waiter has left. */
void build_cache_close(struct build_cache *cache);

/* Where the build is, or will be. The caller frees it. */
char *build_cache_path(const struct build_cache *cache, const char *build);
bool build_cache_has(const struct build_cache *cache, const char *build);
void build_cache_fetch(struct build_cache *cache, const char *build, struct build_waiter *waiter);
