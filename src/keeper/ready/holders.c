#include "keeper/ready/holders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"
#include "keeper/processes.h"

#define SOCKET_LINK "socket:["

/* One that has exited is closed to us too, but holds nothing. */
static bool has_memory(pid_t pid)
{
    struct error ignored;
    auto_free char *path = string_format("/proc/%d/statm", pid);
    auto_buffer struct buffer sizes = {0};
    return file_read(&sizes, AT_FDCWD, path, KIB, &ignored) && sizes.data[0] != '0';
}

/* False, with errno set, if the process's descriptors cannot be read. */
static bool mark_held(bool *is_own, const struct sockets *sockets, DIR *descriptors)
{
    for (struct dirent *entry; (entry = folder_next(descriptors)) != NULL;) {
        char link[sizeof(SOCKET_LINK "18446744073709551615]")] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, link, sizeof(link) - 1) < 0 &&
            errno != ENOENT)
            return false;
        if (!text_starts_with(link, SOCKET_LINK))
            continue;
        ino_t inode = strtoul(link + strlen(SOCKET_LINK), NULL, 10);
        for (size_t i = 0; i < sockets->count; i++)
            is_own[i] |= sockets->items[i].inode == inode;
    }
    return true;
}

void holders_keep_own(struct sockets *sockets, uid_t uid)
{
    if (uid == 0)
        uid = getuid();
    if (sockets->count == 0)
        return;
    auto_free bool *is_own = memory_new(sockets->count * sizeof(bool));
    auto_processes struct processes tree = processes_find(NULL);
    bool is_any_closed = false;
    for (size_t i = 0; i < tree.count; i++) {
        auto_free char *path = string_format("/proc/%d/fd", tree.pids[i]);
        auto_closedir DIR *descriptors = folder_list(AT_FDCWD, path);
        if (descriptors == NULL || !mark_held(is_own, sockets, descriptors))
            is_any_closed |= errno == EACCES && has_memory(tree.pids[i]);
    }

    size_t kept = 0;
    for (size_t i = 0; i < sockets->count; i++) {
        if (is_own[i] || (is_any_closed && sockets->items[i].uid == uid))
            sockets->items[kept++] = sockets->items[i];
    }
    sockets->count = kept;
}
