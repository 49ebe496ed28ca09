/* A descriptor that the loop waits on, and owns. */
#pragma once

#include <uv.h>

struct watch;

/* Takes `fd` and makes it non-blocking. `events` are libuv's. `on_event` also runs for an error on
 * the descriptor, once. */
struct watch *watch_take(uv_loop_t *loop, int fd, int events, void (*on_event)(void *context),
                         void *context);
void watch_change(struct watch *watch, int events);
int watch_fd(const struct watch *watch);
/* Closes the descriptor at once and sets *watch, which may be so already, to NULL. */
void watch_close(struct watch **watch);
