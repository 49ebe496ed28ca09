/* Reads and writes chunks in the files of an unpacked build. Calls block. */
#pragma once

#include "base/buffer.h"
#include "files/index.h"

/* Keeps the latest file open, since its chunks tend to come together. */
struct chunk_io {
    const struct index *index;
    int root_fd;
    int access;
    bool will_be_synced; /* if its owner sets this, writes keep pace with the disk */
    const struct entry *file;
    int file_fd;
    struct buffer contents;
};

/* Borrows `root_fd`. `access` is O_RDONLY or O_RDWR. */
void chunk_io_init(struct chunk_io *io, const struct index *index, int root_fd, int access);
void chunk_io_fini(struct chunk_io *io);

/* The chunk's bytes, until the next call. NULL if they cannot be read or do not match its hash. */
const char *chunk_io_read(struct chunk_io *io, const struct chunk *chunk, struct error *err);
bool chunk_io_write(struct chunk_io *io, const struct chunk *chunk, const char *contents,
                    struct error *err);

/* Fails, saying that a file is no longer what the index was made from. */
bool error_file_changed(struct error *err, const struct entry *file);
