/* The limits on pings, as docs/operations.md has them. */
#include "net/http_connection.h"
#include "net/pings/datagram_pings.h"
#include "net/pings/websocket_pings.h"
#include "unit/limits/stage.h"

#define PING "ping0123456789ab"

static const struct endpoint any_port = {"127.0.0.1"};

static struct fixture {
    struct datagram_pings datagrams;
    struct websocket_pings websockets;
} f;

static int tear_down(void **state)
{
    datagram_pings_fini(&f.datagrams);
    websocket_pings_fini(&f.websockets);
    f = (struct fixture){0};
    return stage_tear_down(state);
}

static int ping_from(size_t host, int count)
{
    int fd = stage_connect(SOCK_DGRAM, host, socket_port(f.datagrams.fd));
    for (int i = 0; i < count; i++) {
        stage_say(fd, PING);
        assert_contains(stage_hear(fd), "pong");
    }
    return fd;
}

static void assert_is_ignored_for_this_second(int fd)
{
    stage_pass(SECOND_MS - 1);
    stage_send_datagram(fd, f.datagrams.fd, PING "-early", strlen(PING "-early"));
    stage_pass(1);
    stage_say(fd, PING "-timely");
    assert_contains(stage_hear(fd), "-timely");
}

static void datagrams_are_answered_200_a_second_for_each_and_20000_in_all(void **state)
{
    assert_true(datagram_pings_init(&f.datagrams, &stage.loop, &any_port, &(struct error){0}));
    assert_is_ignored_for_this_second(ping_from(0, 200));

    stage_pass(SECOND_MS);
    for (size_t host = 0; host < 100; host++)
        ping_from(host, 200);
    assert_is_ignored_for_this_second(ping_from(100, 0));
}

static void serve_websockets(size_t descriptor_limit)
{
    stage.descriptor_limit = descriptor_limit;
    assert_true(websocket_pings_init(&f.websockets, &stage.loop, &any_port, &(struct error){0}));
}

static int assert_handshake(size_t host, const char *status)
{
    int far_fd;
    int fd = stage_pair(&far_fd);
    struct peer peer;
    snprintf(peer.address, sizeof(peer.address), "2001:db8:%zx::%x", host, far_fd);
    http_connection_open(f.websockets.http, far_fd, &peer);
    stage_say(fd,
              "GET /ping HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
              "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
    assert_contains(stage_hear(fd), status);
    return fd;
}

static void a_network_opens_50_websockets_a_second(void **state)
{
    serve_websockets(65536);
    for (int i = 0; i < 50; i++)
        assert_handshake(0, " 101 ");
    stage_pass(SECOND_MS - 1);
    assert_handshake(0, " 429 ");
    assert_handshake(1, " 101 ");
    stage_pass(1);
    assert_handshake(0, " 101 ");
}

static void assert_websockets_are_held_to(size_t count)
{
    int oldest_fd = assert_handshake(0, " 101 ");
    for (size_t host = 1; host < count; host++)
        assert_handshake(host, " 101 ");
    assert_handshake(count, " 429 ");
    stage_pass(SECOND_MS);
    assert_false(has_ended(oldest_fd));
    assert_handshake(count, " 101 ");
    assert_true(has_ended(oldest_fd));
}

static void up_to_2048_websockets_are_open(void **state)
{
    stage_need_descriptors(4200);
    serve_websockets(1000000);
    assert_websockets_are_held_to(2048);
}

static void websockets_take_a_32nd_of_the_descriptors(void **state)
{
    serve_websockets(1024);
    assert_websockets_are_held_to(1024 / 32);
}

static void a_websocket_lasts_ten_seconds(void **state)
{
    serve_websockets(65536);
    int fd = assert_handshake(0, " 101 ");
    assert_comes_after(10 * SECOND_MS, has_ended(fd));
}

#define pings_test(name) cmocka_unit_test_setup_teardown(name, stage_set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        pings_test(datagrams_are_answered_200_a_second_for_each_and_20000_in_all),
        pings_test(a_network_opens_50_websockets_a_second),
        pings_test(up_to_2048_websockets_are_open),
        pings_test(websockets_take_a_32nd_of_the_descriptors),
        pings_test(a_websocket_lasts_ten_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
