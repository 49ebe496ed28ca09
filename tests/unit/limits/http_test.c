/* The limits of every HTTP server and link, as docs/performance.md has them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "net/dialer.h"
#include "net/http_connection.h"
#include "net/http_listener.h"
#include "net/link_stream.h"
#include "unit/limits/bound.h"
#include "unit/limits/stage.h"

#define GET "GET / HTTP/1.1\r\n\r\n"

enum {
    FEW_DESCRIPTORS = 400,
};

static struct fixture {
    struct http_server *server;
    struct sockaddr_un address;
    socklen_t address_bytes;
    struct http_request *held;
    size_t down_count;
    struct error why;
} f;

static void on_body(struct http_request *request, enum http_body_result result,
                    const struct buffer *body, void *context)
{
    http_abort(request);
}

static void on_request(struct http_request *request, void *context)
{
    if (text_equal(http_path(request), "/hold"))
        f.held = request;
    else if (text_equal(http_path(request), "/read"))
        http_read_body(request, MIB, on_body, NULL);
    else
        http_reply(request, 204, NULL, NULL, 0);
}

static int set_up(void **state)
{
    stage_set_up(state);
    stage.descriptor_limit = FEW_DESCRIPTORS;
    f = (struct fixture){
        .server = http_server_new(&stage.loop, &(struct http_options){.handler = on_request}),
        .address = {AF_UNIX},
        .address_bytes = sizeof(f.address),
    };
    /* Given no name, the kernel makes one up. */
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_return_code(bind(fd, (struct sockaddr *)&f.address, sizeof(sa_family_t)), errno);
    assert_return_code(getsockname(fd, (struct sockaddr *)&f.address, &f.address_bytes), errno);
    assert_return_code(listen(fd, 1), errno);
    http_listener_take(f.server, fd, NULL, NULL);
    return 0;
}

static int tear_down(void **state)
{
    http_server_close(f.server);
    return stage_tear_down(state);
}

/* Its own descriptor is beyond those that the server counts. */
static int call(const char *text)
{
    int low_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    int fd = stage_keep(fcntl(low_fd, F_DUPFD, FEW_DESCRIPTORS));
    close(low_fd);
    assert_return_code(connect(fd, (struct sockaddr *)&f.address, f.address_bytes), errno);
    stage_say(fd, text);
    stage_settle();
    return fd;
}

static void connections_take_three_quarters_of_the_descriptors(void **state)
{
    int oldest_fd = call("");
    for (int i = 1; i < FEW_DESCRIPTORS * 3 / 4; i++)
        assert_contains(stage_hear(call(GET)), "204");
    int waiting_fd = call(GET);

    /* The server looks again every 20 ms. */
    stage_pass(80);
    assert_comes_after(20, is_closed(oldest_fd));
    assert_contains(stage_hear(waiting_fd), "204");
}

static void connections_leave_the_last_eighth_of_the_descriptors(void **state)
{
    int last_allowed = FEW_DESCRIPTORS * 7 / 8 - 1;
    while (stage_keep(open("/dev/null", O_RDONLY)) < last_allowed - 1)
        continue;
    assert_contains(stage_hear(call(GET)), "204");
    assert_false(is_readable(call(GET)));
}

static void a_head_has_ten_seconds(void **state)
{
    int first_fd = call("GET / HT");
    assert_comes_after(10 * SECOND_MS, is_closed(first_fd));

    int later_fd = call(GET);
    stage_pass(MINUTE_MS);
    stage_say(later_fd, "GET / HT");
    assert_comes_after(10 * SECOND_MS, is_closed(later_fd));
}

static void a_connection_may_idle_for_75_seconds(void **state)
{
    int fd = call(GET);
    assert_comes_after(75 * SECOND_MS, is_closed(fd));
}

/* Progress is counted in whole KiB of the connection's bytes, so the head is one of those. */
static int send_late(size_t length)
{
    static const char start[] = "POST /read HTTP/1.1\r\nContent-Length: 9999\r\nA: ";
    auto_free char *head =
        string_format("%s%0*d\r\n\r\n", start, (int)(KIB - 4 - strlen(start)), 0);
    int fd = call(head);
    stage_pass(75 * SECOND_MS - 1);
    stage_send(fd, head, length);
    return fd;
}

static void a_body_must_move_a_kibibyte_in_75_seconds(void **state)
{
    int stalled_fd = send_late(KIB - 1);
    assert_comes_after(1, is_closed(stalled_fd));
    int moving_fd = send_late(KIB);
    assert_comes_after(75 * SECOND_MS, is_closed(moving_fd));
}

static void an_unread_body_above_64_kibibytes_leaves_30_seconds_for_the_reply(void **state)
{
    int kept_fd = call("POST / HTTP/1.1\r\nContent-Length: 65536\r\n\r\n");
    assert_null(strstr(stage_hear(kept_fd), "Connection: close"));
    int fd = call("POST / HTTP/1.1\r\nContent-Length: 65537\r\n\r\n");
    assert_contains(stage_hear(fd), "Connection: close");
    assert_comes_after(30 * SECOND_MS, is_closed(fd));
}

static void a_streamed_reply_may_pile_up_to_64_mebibytes(void **state)
{
    auto_free char *bytes = memory_new(MIB);
    int fd = call("GET /hold HTTP/1.0\r\n\r\n");
    const struct stream_state *stream = stream_state(f.held->connection->stream);
    http_reply_begin(f.held, 200, "text/plain");
    while (stream->queued_bytes < 64 * MIB)
        http_reply_write(f.held, bytes, MIN(MIB, 64 * MIB - stream->queued_bytes), NULL, NULL);

    /* A write looks at what earlier ones have left. */
    http_reply_write(f.held, bytes, 1, NULL, NULL);
    assert_false(is_closed(fd));
    http_reply_write(f.held, bytes, 1, NULL, NULL);
    assert_true(is_closed(fd));
    http_abort(f.held);
}

static void note_close(struct link *link, const struct error *why, void *context)
{
    f.down_count++;
    f.why = *why;
}

static struct link *open_link(int *peer_fd)
{
    int fd;
    f.down_count = 0;
    *peer_fd = stage_pair(&fd);
    return link_from_stream(stream_new(&stage.loop, fd, (struct stream_owner){0}), LINK_SERVER,
                            &(struct link_options){.on_close = note_close});
}

static bool has_survived(struct link *link, struct error *err)
{
    stage_settle();
    *err = f.why;
    if (f.down_count == 0)
        link_close(link);
    stage_pass(MINUTE_MS);
    return f.down_count == 0;
}

static bool announce_message(size_t length, const void *context, struct error *err)
{
    int peer_fd;
    struct link *link = open_link(&peer_fd);
    uint8_t head[2 + sizeof(uint64_t) + 4] = {0x81, 0xff};
    memcpy(head + 2, &(uint64_t){htobe64(length)}, sizeof(uint64_t));
    stage_send(peer_fd, head, sizeof(head));
    return has_survived(link, err);
}

static bool send_message(size_t length, const void *text, struct error *err)
{
    struct link *link = open_link(&(int){0});
    link_send(link, text, length);
    return has_survived(link, err);
}

static bool pile_up(size_t size_bytes, const void *text, struct error *err)
{
    enum {
        FRAME_HEAD_BYTES = 10,
        FRAMES = 4
    };
    struct link *link = open_link(&(int){0});
    for (size_t i = 0; i < FRAMES; i++)
        link_send(link, text, (size_bytes + i) / FRAMES - FRAME_HEAD_BYTES);
    return has_survived(link, err);
}

static void a_link_holds_up_to_its_limits(void **state)
{
    auto_free char *text = memory_new(64 * MIB + 1);
    assert_bound(announce_message, NULL, 64 * MIB, "limit of 64 MiB");
    assert_bound(send_message, text, 64 * MIB, "limit of 64 MiB");
    assert_bound(pile_up, text, 256 * MIB, "limit of 256 MiB");
}

static void note_down(int status, const struct error *why, void *context)
{
    f.down_count++;
}

static void assert_attempts_last(size_t endpoint_count, const int64_t *spans_ms, size_t count)
{
    int silent_fd = stage_listen();
    struct endpoint silent = {"127.0.0.1", socket_port(silent_fd)};
    struct dialer *dialer =
        dialer_new(&stage.loop, &(struct dialer_options){(struct endpoint[]){silent, silent},
                                                         endpoint_count, .path = "/", .token = "a",
                                                         .max_pause_ms = 4, .on_down = note_down});
    for (size_t i = 0; i < count; i++) {
        f.down_count = 0;
        stage_accept(silent_fd);
        assert_comes_after(spans_ms[i], f.down_count > 0);
        stage_pass(uv_backend_timeout(&stage.loop) <= 4 ? 4 : 0);
    }
    dialer_close(dialer);
}

static void opening_a_link_has_five_seconds_but_less_while_there_are_others_to_try(void **state)
{
    assert_attempts_last(1, (const int64_t[]){5000}, 1);
    assert_attempts_last(2, (const int64_t[]){1500, 1500, 1500, 1500, 1500, 1500, 5000}, 7);
}

#define http_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        http_test(connections_take_three_quarters_of_the_descriptors),
        http_test(connections_leave_the_last_eighth_of_the_descriptors),
        http_test(a_head_has_ten_seconds),
        http_test(a_connection_may_idle_for_75_seconds),
        http_test(a_body_must_move_a_kibibyte_in_75_seconds),
        http_test(an_unread_body_above_64_kibibytes_leaves_30_seconds_for_the_reply),
        http_test(a_streamed_reply_may_pile_up_to_64_mebibytes),
        http_test(a_link_holds_up_to_its_limits),
        http_test(opening_a_link_has_five_seconds_but_less_while_there_are_others_to_try),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
