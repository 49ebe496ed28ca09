#include "matcher/blobs/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "files/path.h"
#include "files/record.h"
#include "matcher/blobs/blobs_folder.h"

static char *chunk_name(const char *hash)
{
    return string_format("chunks/%.2s/%s", hash, hash);
}

uint32_t chunks_size(struct blobs *blobs, const struct hash *hash)
{
    auto_free char *name = chunk_name(hash_text(hash).text);
    auto_close int fd = openat(blobs->root_fd, name, O_RDONLY | O_CLOEXEC);
    char head[RECORD_HEAD_BYTES];
    struct record record;
    struct stat st;
    /* One that a careless copy cut short counts as missing, so the next deploy mends it. */
    if (fd < 0 || fd_read_full(fd, head, sizeof(head)) != sizeof(head) || fstat(fd, &st) < 0 ||
        !record_parse_head(&record, head) || record.encoded_length != (size_t)st.st_size)
        return 0;
    return record.size_bytes;
}

bool chunks_read(struct blobs *blobs, const struct hash *hash, struct buffer *out,
                 struct error *err)
{
    auto_free char *name = chunk_name(hash_text(hash).text);
    return blobs_read(blobs, name, 0, RECORD_MAX_BYTES, out, err);
}

static char *batch_folder(const struct chunk_batch *batch)
{
    return string_format(BLOBS_INCOMING "/%s", batch->id.text);
}

bool chunk_batch_init(struct chunk_batch *batch, struct blobs *blobs, struct error *err)
{
    *batch = (struct chunk_batch){.blobs = blobs, .id = id_random()};
    auto_free char *folder = batch_folder(batch);
    batch->folder_fd = folder_open_or_make(blobs->root_fd, folder, S_IRWXU, err);
    return batch->folder_fd >= 0;
}

void chunk_batch_fini(struct chunk_batch *batch)
{
    fd_close(&batch->folder_fd);
    auto_free char *folder = batch_folder(batch);
    struct error err;
    if (!tree_remove(batch->blobs->root_fd, folder, &err))
        log_warning("clear an upload: %s", err.message);
}

bool chunk_batch_lacks(const struct chunk_batch *batch, const struct hash *hash)
{
    return faccessat(batch->folder_fd, hash_text(hash).text, F_OK, 0) < 0 &&
           chunks_size(batch->blobs, hash) == 0;
}

bool chunk_batch_add(struct chunk_batch *batch, const struct hash *hash, const char *record,
                     size_t length, struct error *err)
{
    struct hash_text name = hash_text(hash);
    auto_close int fd = openat(batch->folder_fd, name.text,
                               O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0 && fd_write_all(fd, record, length))
        return true;
    error_write_errno(err, "store a chunk");
    unlinkat(batch->folder_fd, name.text, 0);
    return false;
}

static bool batch_publish(const struct chunk_batch *batch, const char *hash, struct error *err)
{
    int root_fd = batch->blobs->root_fd;
    auto_free char *name = chunk_name(hash);
    if (renameat(batch->folder_fd, hash, root_fd, name) == 0)
        return true;

    auto_free char *folder = string_copy_bytes(name, path_parent_length(name));
    auto_close int folder_fd = folder_open_or_make(root_fd, folder, S_IRWXU, err);
    return folder_fd >= 0 && (renameat(batch->folder_fd, hash, folder_fd, hash) == 0 ||
                              error_errno(err, "store a chunk"));
}

bool chunk_batch_commit(struct chunk_batch *batch, struct error *err)
{
    /* The descriptor is older than the writes, so syncfs reports any of them that failed. */
    auto_closedir DIR *listing = folder_list(batch->folder_fd, ".");
    if (listing == NULL || syncfs(batch->folder_fd) < 0)
        return error_errno(err, "write chunks to the disk");
    for (struct dirent *item; (errno = 0, item = folder_next(listing)) != NULL;) {
        if (!batch_publish(batch, item->d_name, err))
            return false;
    }
    return errno == 0 || error_errno(err, "list the new chunks");
}
