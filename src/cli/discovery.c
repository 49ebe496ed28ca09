#include "cli/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/tree.h"
#include "cli/user_folders.h"
#include "net/url.h"

#define FILE_PREFIX "up-"

enum {
    FILE_MAX_BYTES = 64 * 1024,
};

bool discovery_announce(struct announcement *announcement, struct arena *arena,
                        const struct discovery *discovery, struct error *err)
{
    const char *folder = user_discovery_folder(arena);
    if (folder == NULL)
        return error_set(err, "this user has no home folder");
    auto_close int folder_fd = folder_open_or_make(AT_FDCWD, folder, 0700, err);
    if (folder_fd < 0)
        return false;

    auto_buffer struct buffer text = {0};
    json_open_object(&text, NULL);
    json_put_string(&text, "url", discovery->url);
    json_put_string(&text, "token_path", discovery->token_path);
    json_close_object(&text);

    /* The names sort by age. The lock comes first: readers remove a full file that has none. */
    const char *path = arena_format(arena, "%s/" FILE_PREFIX "%015" PRId64 "-%d.json", folder,
                                    clock_wall_ms(), getpid());
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || !fd_write_all(fd, text.data, text.length))
        return error_errno(err, "write %s", path);
    *announcement = (struct announcement){.path = path, .fd = take_fd(&fd)};
    return true;
}

void discovery_withdraw(struct announcement *announcement)
{
    if (announcement->path == NULL)
        return;
    unlink(announcement->path);
    close(announcement->fd);
    *announcement = (struct announcement){0};
}

static bool is_live(int folder_fd, const char *name)
{
    struct stat status;
    auto_close int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != geteuid() || status.st_size == 0)
        return false;
    if (flock(fd, LOCK_SH | LOCK_NB) < 0)
        return errno == EWOULDBLOCK;
    unlinkat(folder_fd, name, 0);
    return false;
}

static bool read_entry(struct discovery *entry, struct arena *arena, int folder_fd,
                       const char *name)
{
    struct error ignored;
    auto_buffer struct buffer text = {0};
    if (!text_starts_with(name, FILE_PREFIX) || !is_live(folder_fd, name) ||
        !file_read(&text, folder_fd, name, FILE_MAX_BYTES, &ignored))
        return false;
    auto_json json_t *object = json_parse(text.data, text.length, &ignored);
    entry->url = arena_string(arena, json_get_string(object, "url", NULL));
    entry->token_path = arena_string(arena, json_get_string(object, "token_path", NULL));
    return entry->url != NULL && entry->token_path != NULL;
}

static bool is_same_server(const char *announced_url, const char *url)
{
    struct endpoint announced;
    struct endpoint asked;
    struct error ignored;
    return endpoint_from_url(&announced, announced_url, &ignored) &&
           endpoint_from_url(&asked, url, &ignored) && announced.port == asked.port &&
           (text_equal(announced.host, asked.host) ||
            (text_equal(asked.host, "localhost") && host_is_loopback(announced.host)));
}

size_t discovery_find(struct discovery *newest, struct arena *arena, const char *url)
{
    const char *folder = user_discovery_folder(arena);
    auto_closedir DIR *listing =
        folder == NULL ? NULL : folder_list(AT_FDCWD, arena_format(arena, "%s/.", folder));
    const char *newest_name = "";
    size_t count = 0;
    for (const struct dirent *file; listing != NULL && (file = folder_next(listing)) != NULL;) {
        struct discovery entry;
        if (!read_entry(&entry, arena, dirfd(listing), file->d_name) ||
            (url != NULL && !is_same_server(entry.url, url)))
            continue;
        count++;
        if (strcmp(file->d_name, newest_name) > 0) {
            newest_name = arena_string(arena, file->d_name);
            *newest = entry;
        }
    }
    return count;
}
