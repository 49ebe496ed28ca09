/* Chunks in a folder, a file for each.
 *
 * A chunk gets its name only after its contents are on the disk, so a power cut may lose a chunk
 * that no build has yet, but never leaves a torn one.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "files/path.h"
#include "files/record.h"
#include "matcher/blobs/backend.h"

static char *chunk_name(const char *hash)
{
    return string_format("chunks/%.2s/%s", hash, hash);
}

static bool loose_refresh(struct blobs *blobs, struct error *err)
{
    return true;
}

static uint32_t loose_size(struct blobs *blobs, const struct hash *hash)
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

static bool loose_read(struct blobs *blobs, const struct hash *hash, struct buffer *out,
                       struct error *err)
{
    auto_free char *name = chunk_name(hash_text(hash).text);
    return blobs_read(blobs, name, 0, RECORD_MAX_BYTES, out, err);
}

struct listing {
    chunk_visitor *visit;
    void *context;
};

static bool hash_from_name(struct hash *hash, const char *name)
{
    auto_buffer struct buffer bytes = {0};
    if (!hex_decode(&bytes, path_name(name)) || bytes.length != HASH_BYTES)
        return false;
    memcpy(hash->bytes, bytes.data, HASH_BYTES);
    return true;
}

static bool listing_on_blob(const struct blob_info *blob, void *context, struct error *err)
{
    const struct listing *listing = context;
    struct chunk_info chunk = {.stored_bytes = (uint32_t)blob->size_bytes, .age_ms = blob->age_ms};
    if (hash_from_name(&chunk.hash, blob->name))
        listing->visit(&chunk, listing->context);
    return true;
}

static bool loose_list(struct blobs *blobs, chunk_visitor *visit, void *context, struct error *err)
{
    return blobs_list(blobs, "chunks", listing_on_blob, &(struct listing){visit, context}, err);
}

static bool sifting_on_blob(const struct blob_info *blob, void *context, struct error *err)
{
    const struct chunk_sieve *sieve = context;
    struct hash hash;
    if (!hash_from_name(&hash, blob->name) || sieve->keeps(&hash, sieve->context))
        return true;
    if (!sieve->lock(sieve->context, err))
        return false;
    bool is_sifted =
        sieve->keeps(&hash, sieve->context) || sieve->remove(blob->name, sieve->context, err);
    sieve->unlock(sieve->context);
    return is_sifted;
}

static bool loose_sift(struct blobs *blobs, const struct chunk_sieve *sieve, struct error *err)
{
    return blobs_list(blobs, "chunks", sifting_on_blob, (void *)sieve, err);
}

/* The chunks' contents are on the disk already, but their names may not be. */
static bool loose_sync(struct blobs *blobs, struct error *err)
{
    return syncfs(blobs->root_fd) == 0 || error_errno(err, "write the build's chunks to the disk");
}

static char *batch_folder(const struct chunk_batch *batch)
{
    return string_format(BLOBS_INCOMING "/%s", batch->id.text);
}

static bool batch_init(struct chunk_batch *batch, struct error *err)
{
    batch->id = id_random();
    auto_free char *folder = batch_folder(batch);
    batch->folder_fd = folder_open_or_make(batch->blobs->root_fd, folder, S_IRWXU, err);
    return batch->folder_fd >= 0;
}

static void batch_fini(struct chunk_batch *batch)
{
    fd_close(&batch->folder_fd);
    auto_free char *folder = batch_folder(batch);
    struct error err;
    if (!tree_remove(batch->blobs->root_fd, folder, &err))
        log_warning("clear an upload: %s", err.message);
}

static bool batch_has(const struct chunk_batch *batch, const struct hash *hash)
{
    return faccessat(batch->folder_fd, hash_text(hash).text, F_OK, 0) == 0;
}

static bool batch_add(struct chunk_batch *batch, const struct hash *hash, const char *record,
                      size_t length, struct error *err)
{
    struct hash_text name = hash_text(hash);
    auto_close int fd = openat(batch->folder_fd, name.text,
                               O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd >= 0 && fd_write_bulk(fd, record, length))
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

static bool batch_commit(struct chunk_batch *batch, struct error *err)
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

const struct chunk_backend loose_chunks = {
    loose_refresh, loose_size, loose_read, loose_list, loose_sift,   loose_sync,
    batch_init,    batch_fini, batch_has,  batch_add,  batch_commit,
};
