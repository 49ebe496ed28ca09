/* The store, as the loop uses it: commits and loads run on one thread, and queries on another, so
 * that neither waits for the other. Callbacks run on the loop; `err` is NULL on success, and what
 * they are given lasts until they return. */
#pragma once

#include <uv.h>

#include "matcher/core/batch.h"
#include "matcher/store/query.h"

struct store;

/* Blocks while it opens or creates the store, and fills `snapshot`, whose rows the caller
 * finishes either way. */
struct store *store_open(uv_loop_t *loop, const char *path, struct snapshot *snapshot,
                         struct error *err);
/* Call once no callback is outstanding. */
void store_close(struct store *store);

/* The batch must last until `on_done`. */
void store_commit(struct store *store, const struct batch *batch,
                  void (*on_done)(const struct error *err, void *context), void *context);

void store_load(struct store *store,
                void (*on_done)(const struct snapshot *snapshot, const struct error *err,
                                void *context),
                void *context);

/* Sees all that was committed before the call. The query's text must last until `on_done`. */
void store_query(struct store *store, const struct query *query,
                 void (*on_done)(const struct batch *rows, const struct error *err, void *context),
                 void *context);
