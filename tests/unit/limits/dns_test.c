/* The limits of docs/edge-dns.md. */
#include "edge/dns/datagrams.h"
#include "edge/dns/sessions.h"
#include "unit/limits/stage.h"

/* For the A of play.test. Over UDP it goes without its length. */
static const char query[] = "\0\33"
                            "\0\7\0\0\0\1\0\0\0\0\0\0"
                            "\4play\4test\0\0\1\0\1";

static const struct edge_card card = {.name = "eu", .ipv4 = "192.0.2.1", .is_healthy = true};
static const struct zone zone = {{"play.test", true, 1}, &card, 1};

static struct fixture {
    struct tally tally;
    struct dns_datagrams datagrams;
    struct dns_sessions sessions;
} f;

static int set_up(void **state)
{
    stage_set_up(state);
    f = (struct fixture){0};
    union address any_port = stage_address(0, 0);
    assert_true(dns_datagrams_init(&f.datagrams, &stage.loop, &any_port, &zone, &f.tally));
    assert_true(dns_sessions_init(&f.sessions, &stage.loop, &any_port, &zone, &f.tally));
    return 0;
}

static int tear_down(void **state)
{
    dns_datagrams_fini(&f.datagrams);
    dns_sessions_fini(&f.sessions);
    return stage_tear_down(state);
}

enum outcome {
    WHOLE,
    TRUNCATED,
    DROPPED,
};

static void assert_datagrams(size_t host, int count, enum outcome outcome)
{
    int fd = stage_connect(SOCK_DGRAM, host, socket_port(f.datagrams.fd));
    for (int i = 0; i < count; i++) {
        f.tally = (struct tally){0};
        stage_send_datagram(fd, f.datagrams.fd, query + 2, sizeof(query) - 3);
        assert_int_equal(f.tally.drops[DROP_DNS_RATE], outcome == DROPPED);
        if (outcome != DROPPED)
            assert_int_equal(LDNS_TC_WIRE(stage_hear(fd)) != 0, outcome == TRUNCATED);
    }
}

static void a_network_gets_100_whole_replies_a_second_and_1000_more_truncated(void **state)
{
    assert_datagrams(0, 100, WHOLE);
    assert_datagrams(0, 1000, TRUNCATED);
    stage_pass(SECOND_MS - 1);
    assert_datagrams(0, 1, DROPPED);
    assert_datagrams(1, 1, WHOLE);
    stage_pass(1);
    assert_datagrams(0, 1, WHOLE);
}

static void all_get_5000_whole_replies_a_second_and_10000_more_truncated(void **state)
{
    for (size_t host = 0; host < 50; host++)
        assert_datagrams(host, 100, WHOLE);
    for (size_t host = 50; host < 60; host++)
        assert_datagrams(host, 1000, TRUNCATED);
    assert_datagrams(60, 1, DROPPED);
}

static int ask_over_tcp(size_t host, int count)
{
    int fd = stage_connect(SOCK_STREAM, host, socket_port(f.sessions.fd));
    for (int i = 0; i < count; i++) {
        stage_send(fd, query, sizeof(query) - 1);
        assert_int_equal(LDNS_ANCOUNT(stage_hear(fd) + 2), 1);
    }
    return fd;
}

static void assert_next_query_closes(int fd)
{
    f.tally = (struct tally){0};
    stage_send(fd, query, sizeof(query) - 1);
    stage_until(has_ended(fd));
    assert_int_equal(f.tally.drops[DROP_DNS_RATE], 1);
}

static void tcp_takes_1000_queries_a_second_from_each_and_10000_from_all(void **state)
{
    assert_next_query_closes(ask_over_tcp(0, 1000));
    for (size_t host = 1; host < 10; host++)
        ask_over_tcp(host, 1000);
    assert_next_query_closes(ask_over_tcp(10, 0));
}

static void the_idlest_of_256_connections_makes_way(void **state)
{
    int idlest_fd = ask_over_tcp(0, 1);
    for (size_t host = 1; host < 256; host++)
        ask_over_tcp(host, 1);
    assert_false(has_ended(idlest_fd));
    ask_over_tcp(256, 1);
    stage_until(has_ended(idlest_fd));
}

static void a_connection_may_idle_for_ten_seconds(void **state)
{
    int fd = ask_over_tcp(0, 1);
    assert_comes_after(10 * SECOND_MS, has_ended(fd));
}

#define dns_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        dns_test(a_network_gets_100_whole_replies_a_second_and_1000_more_truncated),
        dns_test(all_get_5000_whole_replies_a_second_and_10000_more_truncated),
        dns_test(tcp_takes_1000_queries_a_second_from_each_and_10000_from_all),
        dns_test(the_idlest_of_256_connections_makes_way),
        dns_test(a_connection_may_idle_for_ten_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
