/* The contents of a file that is compressed with gzip, zstd, xz or bzip2. Calls block. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct decompressor;

/* Reads from the start of `fd`, which it borrows. Gives NULL for a file that is not compressed. */
bool decompressor_new(struct decompressor **decompressor, int fd, struct error *err);
void decompressor_free(struct decompressor *decompressor);

/* Points at the next piece, which lasts until the next call. Returns its length, 0 once the end
 * has been reached and the checksum was right, or -1. */
ssize_t decompressor_read(struct decompressor *decompressor, const void **bytes, struct error *err);
