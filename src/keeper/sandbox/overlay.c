/* The cached build is root's, and the game has to own what it sees. An idmapped mount of the build
 * does that in one call (Linux 5.19). Without one, each file's owner is changed in the overlay,
 * which with `metacopy` copies its inode and not its contents. */
#include "keeper/sandbox/overlay.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "keeper/sandbox/mounts.h"
#include "keeper/sandbox/place.h"

#define MAPPED_BUILD MOUNTS_PRIVATE "/mapped"
#define PLAIN_BUILD MOUNTS_PRIVATE "/plain"

enum {
    HELPER_STACK_BYTES = 16 * 1024,
};

__attribute__((no_sanitize("address"))) static int exit_at_once(void *unused)
{
    return 0;
}

static bool write_map(pid_t pid, const char *name, unsigned from, unsigned to)
{
    auto_free char *path = string_format("/proc/%d/%s", pid, name);
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && dprintf(fd, "%u %u 1\n", from, to) > 0;
}

/* A mount takes its mapping from a user namespace, and only a process can make one. This one
 * shares our memory and exits at once; its namespace stays until it is reaped. */
static int open_mapping(const struct stat *build, uid_t uid)
{
    _Alignas(16) char stack[HELPER_STACK_BYTES];
    pid_t pid = clone(exit_at_once, stack + sizeof(stack),
                      CLONE_NEWUSER | CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    if (pid < 0)
        return -1;

    auto_free char *path = string_format("/proc/%d/ns/user", pid);
    bool is_mapped = write_map(pid, "uid_map", build->st_uid, uid) &&
                     write_map(pid, "gid_map", build->st_gid, uid);
    int fd = is_mapped ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    waitpid(pid, NULL, 0);
    return fd;
}

static bool mount_mapped_build(const struct start_file *start)
{
    struct stat build;
    auto_close int tree_fd =
        open_tree(AT_FDCWD, start->build_dir, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    if (tree_fd < 0 || fstat(tree_fd, &build) < 0)
        return false;
    auto_close int mapping_fd = open_mapping(&build, start->uid);
    if (mapping_fd < 0)
        return false;

    struct mount_attr mapping = {.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = (unsigned)mapping_fd};
    return mount_setattr(tree_fd, "", AT_EMPTY_PATH, &mapping, sizeof(mapping)) == 0 &&
           mkdir(MAPPED_BUILD, 0700) == 0 &&
           move_mount(tree_fd, "", AT_FDCWD, MAPPED_BUILD, MOVE_MOUNT_F_EMPTY_PATH) == 0;
}

/* The options cannot quote a comma or a colon, so they hold only paths of our own choosing. */
static bool mount_layers(const char *lower, const char *view, struct error *err)
{
    /* Without `volatile` (Linux 5.10), each server's end would sync the whole disk for the sake
     * of files that are about to be removed. */
    static const char *const extras[] = {",volatile", ""};
    for (size_t i = 0; i < ARRAY_LENGTH(extras); i++) {
        auto_free char *options =
            string_format("lowerdir=%s,upperdir=changes,workdir=work,redirect_dir=on,metacopy=on%s",
                          lower, extras[i]);
        if (mount("lodge", view, "overlay", MS_NOSUID | MS_NODEV, options) == 0)
            return true;
    }
    return error_errno(err, "mount an overlay");
}

static bool give_contents(int parent_fd, const char *name, uid_t uid, struct error *err)
{
    auto_closedir DIR *listing = folder_list(parent_fd, name);
    if (listing == NULL)
        return error_errno(err, "list %s", name);
    for (struct dirent *entry; (entry = folder_next(listing)) != NULL;) {
        struct stat st;
        if (fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
            fchownat(dirfd(listing), entry->d_name, uid, uid, AT_SYMLINK_NOFOLLOW) < 0)
            return error_errno(err, "give %s to the game's user", entry->d_name);
        if (S_ISDIR(st.st_mode) && !give_contents(dirfd(listing), entry->d_name, uid, err))
            return false;
    }
    return true;
}

bool overlay_mount(const struct start_file *start, const char *view, struct error *err)
{
    if (chdir(start->server_dir) < 0)
        return error_errno(err, "enter %s", start->server_dir);
    if (!place_make_folder("changes", 0755, start->uid, err) ||
        !place_make_folder("work", 0700, 0, err))
        return false;
    if (mount_mapped_build(start) && mount_layers(MAPPED_BUILD, view, err))
        return true;

    return place_make_folder(PLAIN_BUILD, 0700, 0, err) &&
           mounts_bind(start->build_dir, PLAIN_BUILD, err) &&
           mount_layers(PLAIN_BUILD, view, err) && give_contents(AT_FDCWD, view, start->uid, err);
}
