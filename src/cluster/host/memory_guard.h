/* Refuses starts while memory is short, so that the kernel need not kill a running game to make
 * room for a new one. It looks at each start, and on a timer only during a shortage. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

/* Its owner fills the first group, and zeroes the rest. It must not move. */
struct memory_guard {
    uv_loop_t *loop;
    const char *root; /* as for resources_memory */
    uint64_t min_free_bytes;
    /* `shortage` was set or cleared. */
    void (*on_change)(void *context);
    void *context;

    char *shortage; /* a sentence that says so; NULL while there is enough */
    uv_timer_t *timer;
};

/* Looks now. If it is false, `shortage` says why. */
bool memory_guard_allows_start(struct memory_guard *guard);
void memory_guard_fini(struct memory_guard *guard);
