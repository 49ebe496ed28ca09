/* The mount namespace that a root keeper shares with its game. All in it goes when they do. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* An empty folder on the machine. In the namespace it is a tmpfs, which holds the game's place. */
#define MOUNTS_STAGE "/run/lodge-servers"
/* A folder in it that only root can enter. */
#define MOUNTS_PRIVATE MOUNTS_STAGE "/.private"

/* Moves the calling process to a namespace of its own, and mounts the stage. */
bool mounts_begin(struct error *err);
bool mounts_bind(const char *source, const char *target, struct error *err);
/* Covers a file or folder with one that nobody may open. One that is missing needs no cover. */
bool mounts_hide(const char *path, struct error *err);
/* Adds the game's user and group to what /etc/passwd and /etc/group show, where those exist. */
bool mounts_add_user(const char *name, uid_t uid, const char *home, struct error *err);
