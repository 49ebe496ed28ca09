/* What tests of a server's folder share: an empty folder, and a record that starts a server. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/tree.h"
#include "model/wanted.h"
#include "unit/test.h"

#define SAMPLE_BUILD "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

struct folder {
    char *path;
    int fd;
};

static inline int folder_set_up(void **state)
{
    struct folder *folder = memory_new(sizeof(*folder));
    *state = folder;
    folder->path = string_copy("/tmp/lodge unit-XXXXXX");
    folder->fd = open(mkdtemp(folder->path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder->fd < 0;
}

static inline int folder_tear_down(void **state)
{
    auto_free struct folder *folder = *state;
    auto_free char *path = folder->path;
    struct error err;
    fd_close(&folder->fd);
    return !tree_remove(AT_FDCWD, path, &err);
}

#define folder_test(name) cmocka_unit_test_setup_teardown(name, folder_set_up, folder_tear_down)

static inline void put_file(int dir_fd, const char *path, const char *text)
{
    struct error err;
    assert_true(file_replace(dir_fd, path, text, strlen(text), 0700, SURVIVES_KILL, &err));
}

static inline struct wanted sample_wanted(void)
{
    static const char *const command[] = {"./game", "${PORT}"};
    static const struct port port = {.name = "game", .protocol = PROTOCOL_UDP};
    static const struct launch launch = {
        .command = command,
        .command_count = ARRAY_LENGTH(command),
        .ports = {&port, 1},
        .ready.timeout_ms = 1000,
        .stop = {.signal = 15, .grace_ms = 1000},
    };
    return (struct wanted){
        .server = id_random(),
        .revision = 1,
        .app = "arena",
        .release = 3,
        .profile = "default",
        .build = SAMPLE_BUILD,
        .launch = &launch,
    };
}
