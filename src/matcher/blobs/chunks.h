/* The chunks of all builds, each stored once. Calls block, and are safe from any thread.
 *
 * A chunk gets its name only after its contents are on the disk, so a power cut may lose a chunk
 * that no build has yet, but never leaves a torn one.
 */
#pragma once

#include "base/id.h"
#include "files/hash.h"
#include "matcher/blobs/blobs.h"

/* The size of its contents; 0 if it is not stored. */
uint32_t chunks_size(struct blobs *blobs, const struct hash *hash);
/* Appends its record. */
bool chunks_read(struct blobs *blobs, const struct hash *hash, struct buffer *out,
                 struct error *err);

/* New chunks that share one sync. A batch belongs to one thread. */
struct chunk_batch {
    struct blobs *blobs;
    struct id id;
    int folder_fd;
};

/* The batch needs chunk_batch_fini either way. */
bool chunk_batch_init(struct chunk_batch *batch, struct blobs *blobs, struct error *err);
/* Drops whatever was not committed. */
void chunk_batch_fini(struct chunk_batch *batch);

/* Whether the chunk is neither stored nor in this batch. */
bool chunk_batch_lacks(const struct chunk_batch *batch, const struct hash *hash);
/* `record` has been checked against the hash. */
bool chunk_batch_add(struct chunk_batch *batch, const struct hash *hash, const char *record,
                     size_t length, struct error *err);
bool chunk_batch_commit(struct chunk_batch *batch, struct error *err);
