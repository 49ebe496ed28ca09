/* How client commands find the same user's `lodge up`, whatever its --data and --listen.
 *
 * Each `lodge up` keeps a file in the user's discovery folder, locked for as long as it runs. One
 * that is not locked is never believed, since its port may be a stranger's by now.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct discovery {
    const char *url;
    const char *token_path;
};

struct announcement {
    const char *path;
    int fd;
};

bool discovery_announce(struct announcement *announcement, struct arena *arena,
                        const struct discovery *discovery, struct error *err);
/* Does nothing to a zeroed one. */
void discovery_withdraw(struct announcement *announcement);

/* Finds those that run at `url`, or at any if that is NULL. Returns how many, and the newest. */
size_t discovery_find(struct discovery *newest, struct arena *arena, const char *url);
