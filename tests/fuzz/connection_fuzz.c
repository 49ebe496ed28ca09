/* The real HTTP, link and gRPC servers, on a Unix socket, and one caller who sends the input and
 * hangs up. Whatever was sent, every request is finished and nothing is left on the loop. */
#include <fcntl.h>
#include <sys/socket.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "matcher/usage/question.h"
#include "net/grpc/grpc_server.h"
#include "net/grpc/wrappers.pb-c.h"
#include "net/http_server.h"
#include "net/link.h"
#include "net/socket.h"

#define SOCKET_NAME "server"
#define NOW_MS (INT64_C(20000) * DAY_MS)

enum {
    MAX_BODY_BYTES = 1000,
    READ_BYTES = 4096,
};

struct site {
    uv_loop_t loop;
    struct grpc_server *grpc;
    int caller_fd;
    size_t open_count;   /* of requests and links */
    size_t served_count; /* of requests and messages that were whole and sound */
};

static void on_body(struct http_request *request, enum http_body_result result,
                    const struct buffer *body, void *context)
{
    struct site *site = context;
    assert(result != HTTP_BODY_COMPLETE || body->length <= MAX_BODY_BYTES);
    site->served_count += result == HTTP_BODY_COMPLETE;
    site->open_count--;
    http_reply_begin(request, result == HTTP_BODY_COMPLETE ? 200 : 400, "text/plain");
    http_reply_write(request, buffer_text(body), body->length, NULL, NULL);
    http_reply_end(request);
}

static void on_link_message(struct link *link, const char *text, size_t length, void *context)
{
    assert(length <= MAX_BODY_BYTES && text[length] == '\0' && utf8_is_valid(text, length));
    ((struct site *)context)->served_count++;
    link_send(link, text, length);
}

static void on_link_close(struct link *link, const struct error *why, void *context)
{
    refused(why);
    ((struct site *)context)->open_count--;
}

static void answer_usage(struct site *site, struct http_request *request)
{
    auto_arena struct arena arena = {0};
    struct usage_question question = {0};
    struct error err = {0};
    if (!usage_question_read(&question, request, NOW_MS, &arena, &err)) {
        refused(&err);
        http_reply_error(request, 400, "invalid", "%s", err.message);
        return;
    }
    assert(question.from_ms <= question.to_ms && question.by_count <= DIMENSIONS);
    site->served_count++;
    http_reply(request, 204, NULL, NULL, 0);
}

static void on_request(struct http_request *request, void *context)
{
    struct site *site = context;
    const char *name;
    const char *value;
    for (size_t position = 0; http_query_next(request, &position, &name, &value);)
        http_add_header(request, "Echo", value);
    http_add_header(request, "Bearer", http_bearer_token(request) ?: "");

    if (text_equal(http_path(request), "/usage")) {
        answer_usage(site, request);
    } else if (text_equal(http_path(request), "/link")) {
        struct link_options options = {on_link_message, on_link_close, site,
                                       .max_message_bytes = MAX_BODY_BYTES};
        site->open_count += link_accept(request, &options) != NULL;
    } else {
        site->open_count++;
        http_read_body(request, MAX_BODY_BYTES, on_body, site);
    }
}

static void on_only_message(struct grpc_call *call, const ProtobufCMessage *message, void *context)
{
    ((struct site *)context)->served_count++;
    grpc_reply(call, message);
}

static void on_each_message(struct grpc_call *call, const ProtobufCMessage *message, void *context)
{
    ((struct site *)context)->served_count++;
    grpc_send(call, message, NULL, NULL);
}

static void on_last_message(struct grpc_call *call, void *context)
{
    grpc_finish(call, GRPC_OK, grpc_metadata(call, "echo"));
}

static void on_call(struct grpc_call *call, void *context)
{
    const ProtobufCMessageDescriptor *type = &lodge__string_value__descriptor;
    if (text_equal(grpc_path(call), "/once"))
        grpc_read_request(call, type, on_only_message, context);
    else if (text_equal(grpc_path(call), "/many"))
        grpc_read_stream(call, type, on_each_message, on_last_message, context);
    else
        grpc_finish(call, GRPC_UNIMPLEMENTED, grpc_path(call));
}

static void on_http2(struct stream *stream, const struct peer *peer, void *context)
{
    grpc_server_take(((struct site *)context)->grpc, stream);
}

/* Runs the servers until they have no more to say. */
static void settle(struct site *site)
{
    char reply[READ_BYTES];
    do {
        uv_run(&site->loop, UV_RUN_NOWAIT);
        uv_run(&site->loop, UV_RUN_NOWAIT);
    } while (recv(site->caller_fd, reply, sizeof(reply), 0) > 0 ||
             (uv_loop_alive(&site->loop) && uv_backend_timeout(&site->loop) == 0));
}

static void say(struct site *site, const char *bytes, size_t length)
{
    /* It fails once the server has hung up. */
    send(site->caller_fd, bytes, length, MSG_NOSIGNAL);
    settle(site);
}

static bool converse(const char *opening, size_t opening_length, struct input input,
                     struct error *err)
{
    struct site site = {0};
    if (uv_loop_init(&site.loop) != 0)
        abort();
    site.grpc = grpc_server_new(&(struct grpc_options){on_call, &site, .max_connections = 1,
                                                       .max_message_bytes = MAX_BODY_BYTES});
    struct http_options options = {on_request, &site, .head_timeout_ms = HOUR_MS,
                                   .idle_timeout_ms = HOUR_MS, .on_http2 = on_http2};
    struct http_server *server = http_server_new(&site.loop, &options);
    auto_close int folder_fd = open(fuzz_folder(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    assert_done(http_server_listen_unix(server, folder_fd, SOCKET_NAME, err), err);
    site.caller_fd = socket_connect_unix(folder_fd, SOCKET_NAME);
    assert(site.caller_fd >= 0);

    say(&site, opening, opening_length);
    size_t piece_bytes = input.variant == ' ' ? input.length : 8 * input_piece_bytes(input);
    for (size_t at = 0; at < input.length; at += piece_bytes)
        say(&site, input.bytes + at, MIN(piece_bytes, input.length - at));
    fd_close(&site.caller_fd);

    http_server_close(server);
    grpc_server_close(site.grpc);
    uv_run(&site.loop, UV_RUN_DEFAULT);
    int status = uv_loop_close(&site.loop);
    assert(status == 0 && site.open_count == 0);
    return site.served_count > 0;
}

static bool speak_http(struct input input, struct error *err)
{
    return converse("", 0, input, err);
}

static bool speak_websocket(struct input input, struct error *err)
{
    static const char opening[] = "GET /link HTTP/1.1\r\nHost: lodge\r\nConnection: Upgrade\r\n"
                                  "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                                  "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";
    return converse(opening, sizeof(opening) - 1, input, err);
}

static bool speak_grpc(struct input input, struct error *err)
{
    /* The preface, and an empty SETTINGS frame. */
    static const char opening[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
    return converse(opening, sizeof(opening) - 1, input, err);
}

const struct parser fuzz_parsers[] = {
    {'h', speak_http}, {'w', speak_websocket}, {'g', speak_grpc}, {0}};
