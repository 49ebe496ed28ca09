#include "keeper/ready/probe.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "keeper/watch.h"

enum {
    FIRST_PAUSE_MS = 250,
    MAX_PAUSE_MS = 1000,
    /* How long a TCP connection may stay silent. It doubles, so a slow game is heard in the end. */
    FIRST_PATIENCE_MS = 2000,
    ANSWER_KEPT_BYTES = 32,
};

struct probe {
    struct probe_options options;
    uv_timer_t timer;
    struct watch *socket;
    size_t sent_bytes;
    struct buffer answer;
    uint64_t pause_ms;
    uint64_t patience_ms;
};

static bool is_stream(const struct probe *probe)
{
    return probe->options.target.protocol == IPPROTO_TCP;
}

static void on_timer(uv_timer_t *timer);

static void pause_before_next(struct probe *probe)
{
    uv_timer_start(&probe->timer, on_timer, probe->pause_ms, 0);
    probe->pause_ms = MIN(probe->pause_ms * 2, MAX_PAUSE_MS);
}

static void drop_socket(struct probe *probe)
{
    watch_close(&probe->socket);
    if (is_stream(probe))
        pause_before_next(probe);
}

/* False if the socket is of no more use. */
static bool send_rest(struct probe *probe)
{
    const struct buffer *bytes = probe->options.send;
    ssize_t count = send(watch_fd(probe->socket), buffer_text(bytes) + probe->sent_bytes,
                         bytes->length - probe->sent_bytes, MSG_NOSIGNAL);
    if (count < 0)
        return errno == EAGAIN;
    probe->sent_bytes += (size_t)count;
    if (probe->sent_bytes == bytes->length)
        watch_change(probe->socket, UV_READABLE);
    return true;
}

static void judge_answer(struct probe *probe)
{
    const struct buffer *answer = &probe->answer;
    const struct buffer *expect = probe->options.expect;
    bool agrees =
        memcmp(buffer_text(answer), buffer_text(expect), MIN(answer->length, expect->length)) == 0;
    if (agrees && answer->length >= expect->length) {
        probe->options.on_answer(probe->options.context);
        return;
    }
    buffer_truncate(probe->options.wrong_answer, 0);
    buffer_append(probe->options.wrong_answer, answer->data,
                  MIN(answer->length, ANSWER_KEPT_BYTES));
    if (!is_stream(probe))
        buffer_truncate(&probe->answer, 0);
    else if (!agrees)
        drop_socket(probe);
}

static void on_socket(void *context)
{
    struct probe *probe = context;
    if (probe->sent_bytes < probe->options.send->length) {
        if (!send_rest(probe))
            drop_socket(probe);
        return;
    }

    size_t room = MAX(probe->options.expect->length, ANSWER_KEPT_BYTES);
    ssize_t count = recv(watch_fd(probe->socket), buffer_reserve(&probe->answer, room), room, 0);
    if (count > 0 || (count == 0 && !is_stream(probe))) {
        buffer_advance(&probe->answer, (size_t)count);
        judge_answer(probe);
    } else if (count == 0 || errno != EAGAIN) {
        drop_socket(probe);
    }
}

static void on_timer(uv_timer_t *timer)
{
    struct probe *probe = timer->data;
    if (is_stream(probe) && probe->socket != NULL) {
        watch_close(&probe->socket);
        probe->patience_ms *= 2;
    }
    int fd = probe->socket == NULL
                 ? bound_socket_connect(&probe->options.target, probe->options.family)
                 : -1;
    if (fd >= 0)
        probe->socket = watch_take(timer->loop, fd, UV_READABLE, on_socket, probe);

    probe->sent_bytes = 0;
    buffer_truncate(&probe->answer, 0);
    if (probe->socket != NULL && probe->options.send->length > 0)
        watch_change(probe->socket, UV_WRITABLE);
    if (probe->socket != NULL && is_stream(probe))
        uv_timer_start(timer, on_timer, probe->patience_ms, 0);
    else
        pause_before_next(probe);
}

struct probe *probe_new(uv_loop_t *loop, const struct probe_options *options)
{
    struct probe *probe = memory_new(sizeof(*probe));
    *probe = (struct probe){
        .options = *options,
        .pause_ms = FIRST_PAUSE_MS,
        .patience_ms = FIRST_PATIENCE_MS,
    };
    uv_timer_init(loop, &probe->timer);
    probe->timer.data = probe;
    on_timer(&probe->timer);
    return probe;
}

static void on_closed(uv_handle_t *timer)
{
    struct probe *probe = timer->data;
    buffer_fini(&probe->answer);
    free(probe);
}

void probe_close(struct probe **probe)
{
    struct probe *closing = take_pointer(probe);
    if (closing == NULL)
        return;
    watch_close(&closing->socket);
    uv_close((uv_handle_t *)&closing->timer, on_closed);
}
