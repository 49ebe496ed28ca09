#include "unit/test.h"

#include <arpa/inet.h>

#include "keeper/ready/binding.h"

#define ANY_V4 "::ffff:0.0.0.0"

static const struct audience public_v4 = {"203.0.113.7", AF_INET};

static struct bound_socket bound_on(const char *address, int protocol, uint16_t port)
{
    struct bound_socket bound = {.protocol = protocol, .port = port};
    assert_int_equal(inet_pton(AF_INET6, address, &bound.address), 1);
    return bound;
}

static void socket_counts_only_where_players_can_reach_it(void **state)
{
    static const struct {
        const char *address;
        bool is_v6_only;
        struct audience audience;
        const char *complaint;
    } cases[] = {
        {ANY_V4, false, {"203.0.113.7", AF_INET}},
        {"::", false, {"203.0.113.7", AF_INET}},
        {"::ffff:10.0.0.5", false, {"play.example", AF_INET}},
        {"::ffff:127.0.0.1", false, {"127.0.0.1", AF_INET}},
        {"::ffff:127.0.0.1", false, {"localhost", AF_INET}},
        {"::", true, {"2001:db8::7", AF_INET6}},
        {"::1", true, {"::1", AF_INET6}},
        {"::", true, {"203.0.113.7", AF_INET}, "for IPv6 only"},
        {"::1", false, {"127.0.0.1", AF_INET}, "for IPv6 only"},
        {ANY_V4, false, {"2001:db8::7", AF_INET6}, "for IPv4 only"},
        {"::ffff:127.0.0.1", false, {"203.0.113.7", AF_INET}, "loopback address 127.0.0.1 only"},
        {"::1", false, {"2001:db8::7", AF_INET6}, "loopback address ::1 only"},
        {"::ffff:10.0.0.5", false, {"127.0.0.1", AF_INET}, "on 10.0.0.5 only"},
        {"::ffff:239.0.0.1", false, {"203.0.113.7", AF_INET}, "on 239.0.0.1 only"},
    };
    const struct ports ports = {&(struct port){"game", PROTOCOL_UDP, 20001}, 1};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct bound_socket bound = bound_on(cases[i].address, IPPROTO_UDP, 20001);
        bound.is_v6_only = cases[i].is_v6_only;
        struct sockets own = {&bound, 1};
        auto_buffer struct buffer why = {0};

        bool is_unbound = binding_explain(&why, ports, &own, &own, cases[i].audience);
        assert_int_equal(is_unbound, cases[i].complaint != NULL);
        if (cases[i].complaint != NULL)
            assert_contains(buffer_text(&why), cases[i].complaint);
    }
}

static void assert_complaint(enum protocol protocol, struct sockets own, struct sockets all,
                             const char *complaint)
{
    const struct ports ports = {&(struct port){"game", protocol, 20001}, 1};
    auto_buffer struct buffer why = {0};
    assert_true(binding_explain(&why, ports, &own, &all, public_v4));
    assert_contains(buffer_text(&why), complaint);
}

static void complaint_says_what_the_game_bound_instead(void **state)
{
    struct bound_socket elsewhere[] = {
        bound_on(ANY_V4, IPPROTO_UDP, 7777),
        bound_on("::", IPPROTO_UDP, 7777),
        bound_on(ANY_V4, IPPROTO_TCP, 8080),
    };
    struct bound_socket tcp_socket = bound_on(ANY_V4, IPPROTO_TCP, 20001);
    struct sockets none = {0};
    struct sockets strays = {elsewhere, ARRAY_LENGTH(elsewhere)};
    struct sockets tcp = {&tcp_socket, 1};

    assert_complaint(PROTOCOL_UDP, none, none, "UDP port 20001 (`game`): it bound no port");
    assert_complaint(PROTOCOL_UDP, strays, strays, "bound UDP port 7777, TCP port 8080 instead");
    assert_complaint(PROTOCOL_UDP, tcp, tcp, "for TCP only; set `protocol: tcp`");
    assert_complaint(PROTOCOL_TCP_UDP, tcp, tcp, "never bound UDP port 20001");
    assert_complaint(PROTOCOL_WS, none, tcp, "another program");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(socket_counts_only_where_players_can_reach_it),
        cmocka_unit_test(complaint_says_what_the_game_bound_instead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
