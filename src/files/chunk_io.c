#include "files/chunk_io.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "files/path.h"

void chunk_io_init(struct chunk_io *io, const struct index *index, int root_fd, int access)
{
    *io = (struct chunk_io){.index = index, .root_fd = root_fd, .access = access, .file_fd = -1};
}

void chunk_io_fini(struct chunk_io *io)
{
    fd_close(&io->file_fd);
    buffer_fini(&io->contents);
}

bool error_file_changed(struct error *err, const struct entry *file)
{
    return error_set(err, "%s changed during the deploy: try again when nothing is writing to it",
                     path_text(file->path).text);
}

static bool seek_chunk(struct chunk_io *io, const struct chunk *chunk)
{
    const struct entry *file = &io->index->entries[chunk->entry];
    if (io->file != file || io->file_fd < 0) {
        fd_close(&io->file_fd);
        io->file = file;
        /* Without O_NONBLOCK, a FIFO that has taken the file's place would stop us for ever. */
        io->file_fd =
            openat(io->root_fd, file->path, io->access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    }
    return io->file_fd >= 0 && lseek(io->file_fd, (off_t)chunk->offset, SEEK_SET) >= 0;
}

const char *chunk_io_read(struct chunk_io *io, const struct chunk *chunk, struct error *err)
{
    char *contents = buffer_reserve(&io->contents, chunk->size_bytes);
    ssize_t length =
        seek_chunk(io, chunk) ? fd_read_full(io->file_fd, contents, chunk->size_bytes) : -1;
    if (length == (ssize_t)chunk->size_bytes &&
        hash_matches(&chunk->hash, contents, chunk->size_bytes))
        return contents;

    if (length < 0)
        error_write_errno(err, "read %s", path_text(io->file->path).text);
    else
        error_file_changed(err, io->file);
    return NULL;
}

bool chunk_io_write(struct chunk_io *io, const struct chunk *chunk, const char *contents,
                    struct error *err)
{
    if (!seek_chunk(io, chunk) || !(io->will_be_synced ? fd_write_bulk : fd_write_all)(
                                      io->file_fd, contents, chunk->size_bytes))
        return error_errno(err, "write %s", path_text(io->file->path).text);
    return true;
}
