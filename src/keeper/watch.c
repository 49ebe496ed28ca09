#include "keeper/watch.h"

#include <assert.h>

#include "base/file.h"

struct watch {
    uv_poll_t poll;
    int fd;
    void (*on_event)(void *context);
    void *context;
};

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    watch->on_event(watch->context);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

struct watch *watch_take(uv_loop_t *loop, int fd, int events, void (*on_event)(void *context),
                         void *context)
{
    struct watch *watch = memory_new(sizeof(*watch));
    *watch = (struct watch){.fd = fd, .on_event = on_event, .context = context};
    int result = uv_poll_init(loop, &watch->poll, fd);
    assert(result == 0);
    watch->poll.data = watch;
    watch_change(watch, events);
    return watch;
}

void watch_change(struct watch *watch, int events)
{
    uv_poll_start(&watch->poll, events, on_poll);
}

int watch_fd(const struct watch *watch)
{
    return watch->fd;
}

void watch_close(struct watch **watch)
{
    struct watch *closing = take_pointer(watch);
    if (closing == NULL)
        return;
    uv_close((uv_handle_t *)&closing->poll, on_closed);
    fd_close(&closing->fd);
}
