/* The manifest's `hooks`: where Lodge calls the studio's own services. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"

enum {
    HOOK_MAX_CACHE_MS = HOUR_MS,
};

struct hook {
    const char *url; /* NULL: there is no such hook */
    int64_t timeout_ms;
    int64_t cache_ms;         /* for `authorize`: how long an answer stands unless it says */
    const char *const *types; /* for `events`: those that are sent */
    size_t type_count;
};

struct hooks {
    struct hook authorize;
    struct hook events;
};
