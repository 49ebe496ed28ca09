#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id.h"
#include "base/units.h"

enum {
    READ_BYTES = 4096,
    BULK_STEP_BYTES = 256 * KIB,
    BULK_IN_FLIGHT_BYTES = 4 * MIB,
};

void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(take_fd(fd));
    errno = saved;
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t written = 0; written < length;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + written, length - written));
        if (count < 0)
            return false;
        written += (size_t)count;
    }
    return true;
}

/* A failure that the wait reports is not reported again by fsync, so it must not be dropped. */
bool fd_write_bulk(int fd, const void *bytes, size_t length)
{
    if (!fd_write_all(fd, bytes, length))
        return false;
    off_t end = lseek(fd, 0, SEEK_CUR);
    off_t step_end = end - end % BULK_STEP_BYTES;
    if (end < 0 || step_end <= end - (off_t)length ||
        sync_file_range(fd, 0, step_end, SYNC_FILE_RANGE_WRITE) < 0)
        return true;
    off_t awaited_end = step_end - BULK_IN_FLIGHT_BYTES;
    return awaited_end <= 0 ||
           sync_file_range(fd, 0, awaited_end, SYNC_FILE_RANGE_WAIT_BEFORE) == 0 ||
           errno == ENOSYS; /* as in gVisor */
}

ssize_t fd_read_full(int fd, void *bytes, size_t length)
{
    size_t filled = 0;
    while (filled < length) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + filled, length - filled));
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        filled += (size_t)count;
    }
    return (ssize_t)filled;
}

bool file_read(struct buffer *contents, int dir_fd, const char *path, size_t max_bytes,
               struct error *err)
{
    auto_close int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open %s", path);

    for (size_t total = 0;;) {
        size_t wanted = MAX(total, READ_BYTES);
        ssize_t count = fd_read_full(fd, buffer_reserve(contents, wanted), wanted);
        if (count < 0)
            return error_errno(err, "read %s", path);
        buffer_advance(contents, (size_t)count);
        total += (size_t)count;
        if (total > max_bytes) {
            error_write(err, "%s is larger than the limit of %s", path, size_text(max_bytes).text);
            err->number = EFBIG;
            return false;
        }
        if ((size_t)count < wanted)
            return true;
    }
}

static bool sync_parent(int dir_fd, const char *path)
{
    auto_free char *copy = string_copy(path);
    auto_close int fd = openat(dir_fd, dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0;
}

/* Beside the file, with as much of its name as leaves room for a suffix. */
static char *draft_path(const char *path)
{
    const char *slash = strrchr(path, '/');
    size_t folder_length = slash == NULL ? 0 : (size_t)(slash + 1 - path);
    int kept_length = (int)(folder_length + NAME_MAX - ID_LENGTH - strlen("..tmp"));
    return string_format("%.*s.%s.tmp", kept_length, path, id_random().text);
}

bool file_replace(int dir_fd, const char *path, const void *bytes, size_t length, mode_t mode,
                  enum durability durability, struct error *err)
{
    bool syncs = durability == SURVIVES_POWER_CUT;
    auto_free char *draft = draft_path(path);
    auto_close int fd = openat(dir_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return error_errno(err, "create %s", path);

    if (fchmod(fd, mode) < 0 || !fd_write_all(fd, bytes, length) || (syncs && fsync(fd) < 0) ||
        renameat(dir_fd, draft, dir_fd, path) < 0) {
        error_write_errno(err, "write %s", path);
        unlinkat(dir_fd, draft, 0);
        return false;
    }
    if (syncs && !sync_parent(dir_fd, path))
        return error_errno(err, "sync the folder of %s", path);
    return true;
}
