#include "keeper/sandbox/copy.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"

static bool copy_file(int from_dir, int to_dir, const char *name)
{
    auto_close int from = openat(from_dir, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from < 0)
        return false;
    auto_close int to = openat(to_dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return false;
    if (ioctl(to, FICLONE, from) == 0)
        return true;

    for (;;) {
        ssize_t count = sendfile(to, from, NULL, GIB);
        if (count <= 0)
            return count == 0;
    }
}

static bool copy_link(int from_dir, int to_dir, const char *name)
{
    char target[PATH_MAX] = "";
    return readlinkat(from_dir, name, target, sizeof(target) - 1) > 0 &&
           symlinkat(target, to_dir, name) == 0;
}

static bool copy_attributes(int to_dir, const char *name, const struct stat *st, uid_t uid)
{
    const struct timespec times[] = {st->st_atim, st->st_mtim};
    return utimensat(to_dir, name, times, AT_SYMLINK_NOFOLLOW) == 0 &&
           (S_ISLNK(st->st_mode) || fchmodat(to_dir, name, st->st_mode & ACCESSPERMS, 0) == 0) &&
           (uid == 0 || fchownat(to_dir, name, uid, uid, AT_SYMLINK_NOFOLLOW) == 0);
}

static bool copy_contents(int from_dir, const char *from, int to_dir, const char *to, uid_t uid,
                          struct error *err);

static bool copy_entry(int from_dir, int to_dir, const char *name, uid_t uid, struct error *err)
{
    struct stat st;
    if (fstatat(from_dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(err, "read %s", name);

    if (S_ISDIR(st.st_mode)) {
        if (mkdirat(to_dir, name, 0700) < 0)
            return error_errno(err, "make %s", name);
        if (!copy_contents(from_dir, name, to_dir, name, uid, err))
            return false;
    } else if (!(S_ISLNK(st.st_mode) ? copy_link : copy_file)(from_dir, to_dir, name)) {
        return error_errno(err, "copy %s", name);
    }
    /* Last, since a folder may be read-only. */
    return copy_attributes(to_dir, name, &st, uid) || error_errno(err, "finish %s", name);
}

static bool copy_contents(int from_dir, const char *from, int to_dir, const char *to, uid_t uid,
                          struct error *err)
{
    auto_closedir DIR *listing = folder_list(from_dir, from);
    if (listing == NULL)
        return error_errno(err, "list %s", from);
    auto_close int to_fd = openat(to_dir, to, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (to_fd < 0)
        return error_errno(err, "open %s", to);

    for (struct dirent *entry; (entry = folder_next(listing)) != NULL;) {
        if (!copy_entry(dirfd(listing), to_fd, entry->d_name, uid, err))
            return false;
    }
    return true;
}

bool copy_folder(const char *from, const char *to, uid_t uid, struct error *err)
{
    if (!copy_contents(AT_FDCWD, from, AT_FDCWD, to, uid, err))
        return error_wrap(err, "copy the build for this server");
    return uid == 0 || chown(to, uid, uid) == 0 || error_errno(err, "give %s to the game", to);
}
