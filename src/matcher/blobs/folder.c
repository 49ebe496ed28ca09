#include "matcher/blobs/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/tree.h"
#include "files/path.h"

static int64_t age_ms(const struct stat *st, int64_t now_ms)
{
    return now_ms - st->st_mtim.tv_sec * SECOND_MS - st->st_mtim.tv_nsec / 1000000;
}

/* The folder itself is kept, as a full disk might not let us make it again. While another matcher
 * shares it, only what is too old to be that one's goes. */
static bool clear_incoming(int fd, struct error *err)
{
    bool is_alone = flock(fd, LOCK_EX | LOCK_NB) == 0;
    auto_closedir DIR *listing = folder_list(fd, ".");
    if (listing == NULL)
        return error_errno(err, "list " BLOBS_INCOMING);
    for (struct dirent *item; (item = folder_next(listing)) != NULL;) {
        struct stat st;
        bool is_abandoned = is_alone || (fstatat(fd, item->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
                                         age_ms(&st, clock_wall_ms()) > DAY_MS);
        if (is_abandoned && !tree_remove(fd, item->d_name, err))
            return false;
    }
    flock(fd, LOCK_SH);
    return true;
}

bool blob_folder_open(struct blobs *blobs, const char *path, struct error *err)
{
    blobs->root_fd = folder_open_or_make(AT_FDCWD, path, S_IRWXU, err);
    if (blobs->root_fd < 0)
        return false;
    /* Made now, or a backup that is run as root would make it, and for root alone. A folder that is
     * only read, such as a backup's, does without. */
    mkdirat(blobs->root_fd, BLOBS_LEASES, S_IRWXU);
    blobs->incoming_fd = folder_open_or_make(blobs->root_fd, BLOBS_INCOMING, S_IRWXU, err);
    return blobs->incoming_fd >= 0 && clear_incoming(blobs->incoming_fd, err);
}

static char *draft_name(void)
{
    return string_format(BLOBS_INCOMING "/%s", id_random().text);
}

static int draft_create(const struct blobs *blobs, const char *draft)
{
    return openat(blobs->root_fd, draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

int blobs_open_scratch(struct blobs *blobs, struct error *err)
{
    auto_free char *draft = draft_name();
    int fd = draft_create(blobs, draft);
    if (fd < 0)
        error_write_errno(err, "create a file for the upload");
    else
        unlinkat(blobs->root_fd, draft, 0);
    return fd;
}

static bool write_source(int fd, const struct blob_source *source)
{
    if (source->fd < 0)
        return fd_write_all(fd, source->bytes, source->size_bytes);
    for (off_t offset = 0; (uint64_t)offset < source->size_bytes;) {
        ssize_t sent = sendfile(fd, source->fd, &offset, source->size_bytes - (uint64_t)offset);
        if (sent == 0)
            errno = ENODATA;
        if (sent <= 0 && errno != EINTR)
            return false;
    }
    return true;
}

static bool put(struct blobs *blobs, const char *name, const struct blob_source *source,
                struct error *err)
{
    auto_free char *folder = string_copy_bytes(name, path_parent_length(name));
    auto_close int folder_fd = folder_open_or_make(blobs->root_fd, folder, S_IRWXU, err);
    if (folder_fd < 0)
        return false;

    /* The root is synced too, since this call or a concurrent one may have made the folder. */
    auto_free char *draft = draft_name();
    auto_close int fd = draft_create(blobs, draft);
    if (fd >= 0 && write_source(fd, source) && fsync(fd) == 0 &&
        renameat(blobs->root_fd, draft, blobs->root_fd, name) == 0 && fsync(folder_fd) == 0 &&
        fsync(blobs->root_fd) == 0)
        return true;
    error_write_errno(err, "store %s", name);
    unlinkat(blobs->root_fd, draft, 0);
    return false;
}

static bool read_range(struct blobs *blobs, const char *name, uint64_t offset, size_t max_bytes,
                       struct buffer *out, struct error *err)
{
    auto_close int fd = openat(blobs->root_fd, name, O_RDONLY | O_CLOEXEC);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0)
        return error_errno(err, "open %s", name);
    if (offset >= (uint64_t)st.st_size)
        return true;

    size_t wanted = MIN(max_bytes, (uint64_t)st.st_size - offset);
    ssize_t length = lseek(fd, (off_t)offset, SEEK_SET) < 0
                         ? -1
                         : fd_read_full(fd, buffer_reserve(out, wanted), wanted);
    if (length < 0)
        return error_errno(err, "read %s", name);
    buffer_advance(out, (size_t)length);
    return true;
}

static bool remove_one(struct blobs *blobs, const char *name, struct error *err)
{
    return unlinkat(blobs->root_fd, name, 0) == 0 || errno == ENOENT ||
           error_errno(err, "delete %s", name);
}

static bool list_at(int64_t now_ms, struct blobs *blobs, const char *folder, blob_visitor *visit,
                    void *context, struct error *err)
{
    auto_closedir DIR *listing = folder_list(blobs->root_fd, folder);
    if (listing == NULL)
        return errno == ENOENT || error_errno(err, "list %s", folder);

    for (struct dirent *item; (errno = 0, item = folder_next(listing)) != NULL;) {
        auto_free char *name = string_format("%s/%s", folder, item->d_name);
        struct stat st;
        if (fstatat(dirfd(listing), item->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno == ENOENT)
                continue;
            return error_errno(err, "look at %s", name);
        }
        struct blob_info blob = {name, (uint64_t)st.st_size, age_ms(&st, now_ms)};
        if (!(S_ISDIR(st.st_mode) ? list_at(now_ms, blobs, name, visit, context, err)
                                  : visit(&blob, context, err)))
            return false;
    }
    return errno == 0 || error_errno(err, "list %s", folder);
}

/* A shared folder has its server's clock, so a new file is asked for the time. */
static bool list(struct blobs *blobs, const char *folder, blob_visitor *visit, void *context,
                 struct error *err)
{
    auto_close int fd = blobs_open_scratch(blobs, err);
    struct stat st;
    int64_t now_ms = fd >= 0 && fstat(fd, &st) == 0 ? -age_ms(&st, 0) : clock_wall_ms();
    return list_at(now_ms, blobs, folder, visit, context, err);
}

const struct blob_backend folder_backend = {put, read_range, remove_one, list};
