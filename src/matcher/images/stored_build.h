/* Reads files of a build straight from the chunk store. Calls block. */
#pragma once

#include "files/chunker.h"
#include "files/index.h"
#include "files/oci/image.h"
#include "matcher/blobs/blobs.h"
#include "net/byte_range.h"

/* Zeroed is closed. */
struct stored_build {
    struct blobs *blobs;
    struct index index;
};

/* One that is not stored fails with ENOENT. It needs stored_build_fini either way. */
bool stored_build_open(struct stored_build *stored, struct blobs *blobs, const char *build,
                       struct error *err);
void stored_build_fini(struct stored_build *stored);
#define auto_stored_build __attribute__((cleanup(stored_build_fini)))

/* NULL unless it is a plain file. */
const struct entry *stored_build_find(const struct stored_build *stored, const char *path);
/* Cuts a copy of a file's entry down to the chunks that `range` touches. The range is within the
 * file, and not empty. Returns where in the file those chunks begin. */
uint64_t stored_build_narrow(const struct stored_build *stored, struct entry *file,
                             struct byte_range range);
/* Hands over the file's contents in order, each chunk checked against its hash. */
bool stored_build_stream(const struct stored_build *stored, const struct entry *file,
                         chunk_handler *on_data, void *context, struct error *err);
/* Appends a file of at most IMAGE_JSON_MAX_BYTES. */
bool stored_build_read(const struct stored_build *stored, const char *path, struct buffer *contents,
                       struct error *err);

bool stored_build_is_image(const struct stored_build *stored);
/* As image_read; and fails if a layer is missing. */
bool stored_build_read_image(const struct stored_build *stored, struct image *image,
                             struct error *err);
