/* A writable view of a build where nothing can be mounted. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* Copies a folder's contents into the empty folder `to`, with their modes, times and links. Files
 * share their blocks where the file system can, but never an inode. Unless `uid` is 0, the copies
 * and `to` become that user's. */
bool copy_folder(const char *from, const char *to, uid_t uid, struct error *err);
