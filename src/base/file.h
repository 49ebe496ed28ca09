/* Descriptors and whole small files. Every call blocks. A `dir_fd` may be AT_FDCWD. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Closes *fd unless it is negative, and sets it to -1. Keeps errno. */
void fd_close(int *fd);
#define auto_close __attribute__((cleanup(fd_close)))

/* Moves a descriptor out of an auto_close variable. */
static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* False, with errno set, if not all could be written. */
bool fd_write_all(int fd, const void *bytes, size_t length);
/* The same, for a file that may be large and is to be synced. It waits for the disk to keep up,
 * since gigabytes that go at once hold up every other sync there, such as the store's. */
bool fd_write_bulk(int fd, const void *bytes, size_t length);
/* Reads until `length` bytes or the end of the file. Returns how many, or -1 with errno set. */
ssize_t fd_read_full(int fd, void *bytes, size_t length);

/* Appends the file to `contents`. One above `max_bytes` fails with EFBIG. */
bool file_read(struct buffer *contents, int dir_fd, const char *path, size_t max_bytes,
               struct error *err);

enum durability {
    SURVIVES_KILL,     /* readers see the old contents or the new */
    SURVIVES_POWER_CUT /* and it is on the disk before the call returns */
};

/* Replaces or creates a file in one step. */
bool file_replace(int dir_fd, const char *path, const void *bytes, size_t length, mode_t mode,
                  enum durability durability, struct error *err);
