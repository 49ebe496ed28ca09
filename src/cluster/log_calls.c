#include "cluster/log_calls.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "cluster/server_folder.h"
#include "model/folder/server_log.h"
#include "net/handle.h"

enum {
    /* One more, and the call that has waited longest is answered early. */
    WAITERS_MAX = 4096,
    WAIT_MAX_MS = 10 * MINUTE_MS,
    /* Where the user's inotify limits are used up, the matcher has to ask again. */
    UNWATCHED_WAIT_MAX_MS = 250,
};

struct waiter {
    struct list_node node;
    struct log_calls *calls;
    struct log_read read;
    uv_fs_event_t *watch;
    uv_timer_t *timer;
};

static struct log_piece read_piece(const struct log_calls *calls, const struct log_read *read,
                                   struct buffer *text)
{
    const struct server *server = server_set_find(calls->servers, &read->server);
    if (server == NULL)
        return (struct log_piece){.call = read->call, .is_missing = true, .text = ""};

    struct server_log_range range = {0};
    struct error err;
    auto_close int folder_fd = server_folder_open(calls->servers->folder, &read->server);
    if (folder_fd >= 0 &&
        !server_log_read(text, &range, folder_fd, read->offset, LOG_PIECE_MAX_BYTES, &err)) {
        log_warning("server %s: %s", server->id.text, err.message);
        range = (struct server_log_range){.offset = read->offset, .end_offset = read->offset};
    }
    return (struct log_piece){
        .call = read->call,
        .offset = range.offset,
        .end_offset = range.end_offset,
        .text = buffer_text(text),
        .length = text->length,
        .is_complete = server_is_gone(server),
    };
}

/* Returns whether it answered. */
static bool try_answer(const struct log_calls *calls, const struct log_read *read, bool may_wait)
{
    auto_buffer struct buffer text = {0};
    struct log_piece piece = read_piece(calls, read, &text);
    if (may_wait && piece.length == 0 && !piece.is_complete && !piece.is_missing)
        return false;
    calls->send(&piece, calls->context);
    return true;
}

static void waiter_free(struct waiter *waiter)
{
    list_remove(&waiter->node);
    handle_close(waiter->watch);
    handle_close(waiter->timer);
    free(waiter);
}

static void waiter_look(struct waiter *waiter, bool may_wait)
{
    if (try_answer(waiter->calls, &waiter->read, may_wait))
        waiter_free(waiter);
}

static void on_change(uv_fs_event_t *watch, const char *name, int events, int status)
{
    waiter_look(watch->data, true);
}

static void on_timeout(uv_timer_t *timer)
{
    waiter_look(timer->data, false);
}

static bool waiter_watch(struct waiter *waiter)
{
    auto_free char *path = server_folder_path(waiter->calls->servers->folder, &waiter->read.server);
    waiter->watch = memory_new(sizeof(*waiter->watch));
    uv_fs_event_init(waiter->calls->loop, waiter->watch);
    waiter->watch->data = waiter;
    return uv_fs_event_start(waiter->watch, on_change, path, 0) == 0;
}

void log_calls_answer(struct log_calls *calls, const struct log_read *read)
{
    if (try_answer(calls, read, read->wait_ms > 0))
        return;
    if (calls->waiters.count == WAITERS_MAX)
        waiter_look(list_first(&calls->waiters, struct waiter, node), false);

    struct waiter *waiter = memory_new(sizeof(*waiter));
    *waiter =
        (struct waiter){.calls = calls, .read = *read, .timer = timer_new(calls->loop, waiter)};
    list_append(&calls->waiters, &waiter->node);
    int64_t max_ms = waiter_watch(waiter) ? WAIT_MAX_MS : UNWATCHED_WAIT_MAX_MS;
    uv_timer_start(waiter->timer, on_timeout, (uint64_t)MIN(read->wait_ms, max_ms), 0);
    /* A line may have come between the first look and the watch. */
    waiter_look(waiter, true);
}

void log_calls_wake(struct log_calls *calls, const struct id *server)
{
    list_each (struct waiter, waiter, &calls->waiters, node) {
        if (id_equal(&waiter->read.server, server))
            waiter_look(waiter, false);
    }
}

void log_calls_drop(struct log_calls *calls)
{
    list_each (struct waiter, waiter, &calls->waiters, node)
        waiter_free(waiter);
}
