/* Tells the game's sockets from those of the rest of the machine. */
#pragma once

#include "keeper/ready/sockets.h"

/* Keeps only the sockets that a descendant of the keeper holds. Where /proc will not show a
 * process's descriptors, as in a container without CAP_SYS_PTRACE, it also keeps those that the
 * game's user made: `uid`, or with 0 the keeper's own. */
void holders_keep_own(struct sockets *sockets, uid_t uid);
