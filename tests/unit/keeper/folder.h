/* A group's set-up and tear-down: its tests run in an empty working folder. */
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "base/tree.h"

static inline int enter_new_folder(void **state)
{
    char *path = *state = string_copy("/tmp/lodge-keeper-test-XXXXXX");
    return mkdtemp(path) == NULL ? -1 : chdir(path);
}

static inline int remove_folder(void **state)
{
    auto_free char *path = *state;
    struct error err;
    return chdir("/") == 0 && tree_remove(AT_FDCWD, path, &err) ? 0 : -1;
}
