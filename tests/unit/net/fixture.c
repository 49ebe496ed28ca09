#include "unit/net/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/file.h"
#include "base/tree.h"
#include "net/socket.h"

enum {
    READ_BYTES = 256 * 1024,
};

static void echo_body(struct http_request *request, enum http_body_result result,
                      const struct buffer *body, void *context)
{
    static const int statuses[] = {
        [HTTP_BODY_COMPLETE] = 200, [HTTP_BODY_TOO_LARGE] = 413, [HTTP_BODY_BROKEN] = 400};
    http_reply(request, statuses[result], "text/plain", body->data, body->length);
}

static void count_hangup(struct http_request *request, void *context)
{
    struct fixture *fixture = context;
    fixture->hangup_count++;
}

static void route(struct http_request *request, void *context)
{
    struct fixture *fixture = context;
    const char *path = http_path(request);
    if (text_equal(path, "/hold")) {
        assert_null(fixture->held);
        fixture->held = request;
        http_on_hangup(request, count_hangup, fixture);
    } else if (text_equal(path, "/echo")) {
        http_read_body(request, FIXTURE_MAX_BODY_BYTES, echo_body, NULL);
    } else {
        http_reply(request, 200, "text/plain", path, strlen(path));
    }
}

void fixture_serve(struct fixture *fixture, struct http_options options, const char *address)
{
    if (fixture->server != NULL)
        http_server_close(fixture->server);
    if (options.handler == NULL) {
        options.handler = route;
        options.context = fixture;
    }
    fixture->server = http_server_new(&fixture->loop, &options);
    struct error err;
    if (!http_server_listen(fixture->server, address, &err))
        fail_msg("%s", err.message);
}

int fixture_set_up(void **state)
{
    struct fixture *fixture = memory_new(sizeof(*fixture));
    *fixture = (struct fixture){.folder = "/tmp/lodge-net-XXXXXX"};
    assert_non_null(mkdtemp(fixture->folder));
    assert_int_equal(uv_loop_init(&fixture->loop), 0);
    fixture_serve(fixture, (struct http_options){0}, "127.0.0.1:0");
    *state = fixture;
    return 0;
}

/* Every test also shows that nothing is left on the loop once all is closed. */
int fixture_tear_down(void **state)
{
    auto_free struct fixture *fixture = *state;
    if (fixture->server != NULL)
        http_server_close(fixture->server);
    for (size_t i = 0; i < fixture->caller_count; i++) {
        fd_close(&fixture->callers[i].fd);
        buffer_fini(&fixture->callers[i].received);
        buffer_fini(&fixture->callers[i].reply);
    }
    wait_until(fixture, !uv_loop_alive(&fixture->loop));
    struct error err;
    assert_true(tree_remove(AT_FDCWD, fixture->folder, &err));
    return uv_loop_close(&fixture->loop);
}

static bool caller_read(struct caller *caller)
{
    if (caller->fd < 0 || caller->is_deaf || caller->has_ended)
        return false;
    ssize_t count = recv(caller->fd, buffer_reserve(&caller->received, READ_BYTES), READ_BYTES, 0);
    caller->was_reset = count < 0 && errno != EAGAIN;
    caller->has_ended = count == 0 || caller->was_reset;
    buffer_advance(&caller->received, (size_t)MAX(count, 0));
    return count > 0;
}

void fixture_turn(struct fixture *fixture)
{
    bool has_read = false;
    for (size_t i = 0; i < fixture->caller_count; i++)
        has_read |= caller_read(&fixture->callers[i]);
    if (!has_read && uv_backend_timeout(&fixture->loop) != 0)
        poll(&(struct pollfd){.fd = uv_backend_fd(&fixture->loop), .events = POLLIN}, 1, 1);
    uv_run(&fixture->loop, UV_RUN_NOWAIT);
}

struct http_request *fixture_take_held(struct fixture *fixture)
{
    wait_until(fixture, fixture->held != NULL);
    return take_pointer(&fixture->held);
}

static void count_timer(uv_handle_t *handle, void *count)
{
    *(size_t *)count +=
        (handle->type == UV_TIMER || handle->type == UV_IDLE) && uv_is_active(handle);
}

size_t fixture_count_timers(struct fixture *fixture)
{
    size_t count = 0;
    uv_walk(&fixture->loop, count_timer, &count);
    return count;
}

struct caller *caller_adopt(struct fixture *fixture, int fd)
{
    assert_true(fd >= 0 && fixture->caller_count < MAX_CALLERS);
    struct caller *caller = &fixture->callers[fixture->caller_count++];
    *caller = (struct caller){.fixture = fixture, .fd = fd};
    return caller;
}

struct caller *caller_new(struct fixture *fixture, const char *text)
{
    struct addresses addresses;
    addresses_from_endpoint(&addresses,
                            &(struct endpoint){"127.0.0.1", http_server_port(fixture->server)});
    struct caller *caller = caller_adopt(fixture, socket_connect(&addresses.items[0]));
    caller_send(caller, text);
    return caller;
}

static bool send_some(struct caller *caller, const char **bytes, size_t *length)
{
    ssize_t count = *length == 0 ? 0 : send(caller->fd, *bytes, *length, MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN)
        fail_msg("send: %s", strerror(errno));
    *bytes += MAX(count, 0);
    *length -= (size_t)MAX(count, 0);
    return *length == 0;
}

void caller_send_bytes(struct caller *caller, const void *bytes, size_t length)
{
    const char *rest = bytes;
    wait_until(caller->fixture, send_some(caller, &rest, &length));
}

void caller_send(struct caller *caller, const char *text)
{
    caller_send_bytes(caller, text, strlen(text));
}

bool caller_has(const struct caller *caller, const char *text)
{
    return memmem(buffer_text(&caller->received), caller->received.length, text, strlen(text));
}

const char *caller_take_reply(struct caller *caller)
{
    static const char length_header[] = "Content-Length: ";

    wait_until(caller->fixture, caller_has(caller, "\r\n\r\n"));
    const char *start = caller->received.data;
    size_t length = (size_t)(strstr(start, "\r\n\r\n") - start) + strlen("\r\n\r\n");
    const char *header = memmem(start, length, length_header, strlen(length_header));
    if (header != NULL)
        length += strtoul(header + strlen(length_header), NULL, 10);
    wait_until(caller->fixture, caller->received.length >= length);

    buffer_truncate(&caller->reply, 0);
    buffer_append(&caller->reply, caller->received.data, length);
    buffer_consume(&caller->received, length);
    return caller->reply.data;
}

const char *caller_take_body(struct caller *caller, int status)
{
    const char *reply = caller_take_reply(caller);
    auto_free char *start = string_format("HTTP/1.1 %d ", status);
    if (!text_starts_with(reply, start))
        fail_msg("expected status %d, but got: %.300s", status, reply);
    return strstr(reply, "\r\n\r\n") + strlen("\r\n\r\n");
}
