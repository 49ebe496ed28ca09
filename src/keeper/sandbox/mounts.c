#include "keeper/sandbox/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/units.h"

#define FOLDER_COVER MOUNTS_PRIVATE "/folder"
#define FILE_COVER MOUNTS_PRIVATE "/file"
#define ACCOUNTS_MAX_BYTES (64 * MIB)

bool mounts_begin(struct error *err)
{
    /* As a slave it sends no mount back to the machine, and holds on to none that leaves it. */
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return error_errno(err, "make a mount namespace");
    if ((mkdir(MOUNTS_STAGE, 0755) < 0 && errno != EEXIST) ||
        mount("lodge", MOUNTS_STAGE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755") < 0 ||
        mkdir(MOUNTS_PRIVATE, 0700) < 0 || mkdir(FOLDER_COVER, 0) < 0 ||
        mknod(FILE_COVER, S_IFREG, 0) < 0)
        return error_errno(err, "mount " MOUNTS_STAGE);
    return true;
}

bool mounts_bind(const char *source, const char *target, struct error *err)
{
    return mount(source, target, NULL, MS_BIND, NULL) == 0 ||
           error_errno(err, "mount %s on %s", source, target);
}

bool mounts_hide(const char *path, struct error *err)
{
    struct stat st;
    if (stat(path, &st) < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES ||
               error_errno(err, "hide %s from the game", path);
    /* A pipe behind /dev/fd, say, has no path to be reached by and takes no mount. */
    if (!S_ISDIR(st.st_mode) && !S_ISREG(st.st_mode))
        return true;
    return mounts_bind(S_ISDIR(st.st_mode) ? FOLDER_COVER : FILE_COVER, path, err);
}

static bool add_account(const char *name, const char *line, struct error *err)
{
    auto_free char *original = string_format("/etc/%s", name);
    auto_free char *copy = string_format(MOUNTS_PRIVATE "/%s", name);
    auto_buffer struct buffer text = {0};
    if (!file_read(&text, AT_FDCWD, original, ACCOUNTS_MAX_BYTES, err))
        return err->number == ENOENT;

    if (text.length > 0 && text.data[text.length - 1] != '\n')
        buffer_append_char(&text, '\n');
    buffer_append_text(&text, line);
    return file_replace(AT_FDCWD, copy, text.data, text.length, 0644, SURVIVES_KILL, err) &&
           mounts_bind(copy, original, err);
}

bool mounts_add_user(const char *name, uid_t uid, const char *home, struct error *err)
{
    auto_free char *user = string_format("%s:x:%u:%u::%s:/bin/sh\n", name, uid, uid, home);
    auto_free char *group = string_format("%s:x:%u:\n", name, uid);
    return add_account("passwd", user, err) && add_account("group", group, err);
}
