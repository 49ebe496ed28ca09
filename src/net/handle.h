/* libuv handles on the heap, so that their owner can be freed without waiting for them to close. */
#pragma once

#include <uv.h>

#include "base/memory.h"

static inline uv_timer_t *timer_new(uv_loop_t *loop, void *owner)
{
    uv_timer_t *timer = memory_new(sizeof(*timer));
    uv_timer_init(loop, timer);
    timer->data = owner;
    return timer;
}

static inline void handle_free(uv_handle_t *handle)
{
    free(handle);
}

/* Takes a handle of any type, or NULL. No callback of it runs after this. */
static inline void handle_close(void *handle)
{
    if (handle != NULL)
        uv_close(handle, handle_free);
}
