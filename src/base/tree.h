/* Folders, and all that is in them. Every call blocks. A `dir_fd` may be AT_FDCWD. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Opens a folder, making it and its parents where they are missing. Returns -1 on failure. */
int folder_open_or_make(int dir_fd, const char *path, mode_t mode, struct error *err);

/* Opens a folder to list it, without following a link in the last part. NULL with errno set. */
DIR *folder_list(int dir_fd, const char *path);
/* The next entry other than "." and "..", or NULL. */
struct dirent *folder_next(DIR *listing);

void folder_list_cleanup(DIR **listing);
#define auto_closedir __attribute__((cleanup(folder_list_cleanup)))

/* Removes a file or a whole folder, however deep and whatever its modes. It follows no link, and
 * what is already missing counts as removed. */
bool tree_remove(int dir_fd, const char *path, struct error *err);
