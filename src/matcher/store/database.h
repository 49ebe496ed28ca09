/* One connection to the store's SQLite file. Calls block, and belong to one thread at a time. */
#pragma once

#include "matcher/core/batch.h"
#include "matcher/store/query.h"

struct database;

/* There is only ever one writer: Debian 12's SQLite can corrupt the file when two connections write
 * and checkpoint at once. It creates or migrates the file, so open it before any reader. */
struct database *database_open_writer(const char *path, struct error *err);
struct database *database_open_reader(const char *path, struct error *err);
void database_free(struct database *database);

/* All of the batch is on the disk when this succeeds, and none of it applies when it fails. */
bool database_commit(struct database *database, const struct batch *batch, struct error *err);

/* Each fills a batch that the caller finishes, also after a failure. */
bool database_load(struct database *database, struct snapshot *snapshot, struct error *err);
bool database_query(struct database *database, const struct query *query, struct batch *rows,
                    struct error *err);
