/* The logs of servers that are gone, which their clusters hand in to the matcher's blobs. */
#pragma once

#include "matcher/blobs/blobs.h"
#include "model/message.h"

enum {
    LOG_ARCHIVE_MAX_BYTES = 20 * 1024 * 1024,
};

/* Blocks. Reads as a cluster would: `piece` points into `text`, and says if there is no such log.
 */
bool log_archive_read(struct blobs *blobs, const struct id *server, uint64_t offset,
                      struct log_piece *piece, struct buffer *text, struct error *err);
