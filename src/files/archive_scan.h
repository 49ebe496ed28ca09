/* Makes the index and chunks of a zip or tar, without unpacking it. Calls block.
 *
 * The archive is read twice, names first, so that nothing is stored of one that is refused for
 * its names or sizes, nor of a file that is ignored.
 */
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "files/index.h"

struct archive_sink {
    bool (*on_chunk)(const struct hash *hash, const char *bytes, size_t length, void *context,
                     struct error *err);
    void *context;
    const atomic_bool *cancelled;
};

/* Zeroed is empty. */
struct archive_contents {
    struct index index;
    const char *manifest_name;
    struct buffer manifest;
    const char *warning; /* NULL unless a socket, FIFO or device was left out */
};

/* `contents` needs archive_contents_fini either way. */
bool archive_scan(struct archive_contents *contents, int fd, const struct archive_sink *sink,
                  struct error *err);
void archive_contents_fini(struct archive_contents *contents);
