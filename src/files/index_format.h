/* An index as it is stored and sent. docs/builds.md gives the format, which every later version
 * of Lodge must still read: a change gets a new number on the first line. */
#pragma once

#include "base/buffer.h"
#include "files/build_limits.h"
#include "files/index.h"

enum {
    /* zstd adds a little to what it cannot compress. */
    INDEX_MAX_ENCODED_BYTES = INDEX_MAX_BYTES + INDEX_MAX_BYTES / 128,
};

/* Appends a sorted index with all its chunks, and returns the build's id. */
struct hash_text index_encode(const struct index *index, struct buffer *out);

/* Reads bytes from anyone. On success they are the index of `build`, and creating its entries
 * in order touches nothing outside the folder. `index` needs index_fini either way. */
bool index_decode(struct index *index, const char *build, const struct buffer *encoded,
                  struct error *err);
