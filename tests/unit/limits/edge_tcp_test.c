/* The limits on an edge's connections, as docs/edge-web.md and docs/edge.md have them. */
#include "base/text.h"
#include "base/units.h"
#include "edge/front/state.h"
#include "edge/gate.h"
#include "net/ip.h"
#include "unit/limits/stage.h"

#define GET "GET /v1/regions HTTP/1.1\r\nHost: a\r\n\r\n"
#define POST "POST /v1/tokens HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n"

static const struct edge_card own_card = {.name = "eu"};

static struct fixture {
    struct tally tally;
    struct listeners listeners;
    struct tcp_relay relay;
    struct passages passages;
    struct passage passage;
    struct front *front;
    int server_fd; /* where both the game and the matcher listen */
} f;

static int set_up(void **state)
{
    stage_set_up(state);
    f = (struct fixture){
        .listeners = {&stage.loop, "127.0.0.1"},
        .relay = {&stage.loop, &f.listeners, .max_connections = 100000, MIB, &f.tally},
        .passages = {&own_card, .tcp = &f.relay},
        .passage.route = {.run = 1, .rules = {.flows_per_address = 100, .flows_per_room = 100}},
        .server_fd = stage_listen(),
    };
    struct error err;
    union address server = stage_address(0, socket_port(f.server_fd));
    f.front = front_new(&(struct front_options){&f.relay, &f.passages, "token"}, &err);
    front_aim(f.front, &(struct endpoint){"127.0.0.1", socket_port(f.server_fd)}, server);

    /* The lane inherits its port, which no other test can then take first. */
    union address any_port = stage_address(0, 0);
    int fd = socket_listen(&any_port);
    listeners_inherit(&f.listeners, &(struct buffer){(char *)&fd, sizeof(fd)});
    f.passage.lanes[0] = (struct lane){&f.passage, .number = socket_port(fd), .server = server};
    assert_true(tcp_relay_open_lane(&f.relay, &f.passage.lanes[0], &err));
    listeners_start(&f.listeners);
    return 0;
}

static int tear_down(void **state)
{
    tcp_relay_hang_up(&f.relay);
    if (f.passage.lanes[0].tcp != NULL)
        tcp_relay_close_lane(&f.passage.lanes[0]);
    gate_sweep(&f.passage, INT64_MAX);
    front_free(f.front);
    listeners_fini(&f.listeners);
    return stage_tear_down(state);
}

static int visit_from(size_t host, const char *text)
{
    int far_fd;
    int fd = stage_pair(&far_fd);
    union address address = stage_address(host, 4242);
    visit_open(far_fd, &(struct leg){.far = end_from_address(&address)}, f.front);
    stage_say(fd, text);
    return fd;
}

/* Returns the matcher's end. */
static int hear_call(void)
{
    int fd = stage_accept(f.server_fd);
    assert_contains(stage_hear(fd), " /v1/");
    return fd;
}

static int visit_and_idle(void)
{
    int fd = visit_from(0, GET);
    stage_say(hear_call(), "HTTP/1.1 204 No Content\r\n\r\n");
    assert_contains(stage_hear(fd), " 204 ");
    return fd;
}

static int dial_room(void)
{
    return stage_connect(SOCK_STREAM, 0, f.passage.lanes[0].number);
}

static int play(void)
{
    int fd = dial_room();
    stage_say(stage_accept(f.server_fd), "welcome");
    assert_string_equal(stage_hear(fd), "welcome");
    return fd;
}

static void a_full_edge_closes_an_idle_connection_or_else_the_new_one(void **state)
{
    f.relay.max_connections = 8;
    int idle_fd = visit_and_idle();
    for (int i = 1; i < 8; i++)
        play();
    assert_false(is_closed(idle_fd));
    play();
    assert_true(is_closed(idle_fd));
    assert_true(is_closed(visit_from(0, "")));
    assert_int_equal(f.tally.drops[DROP_EDGE_FLOWS], 1);
}

static void api_calls_take_half_of_the_connections(void **state)
{
    f.relay.max_connections = 16;
    for (int i = 0; i < 8; i++) {
        visit_from(0, GET);
        hear_call();
    }
    visit_from(0, GET);
    assert_int_equal(f.tally.drops[DROP_EDGE_FLOWS], 1);
}

static void an_edge_for_one_connection_still_passes_a_call_on(void **state)
{
    f.relay.max_connections = 1;
    visit_and_idle();
}

static void assert_arrivals_are_held_to(size_t count)
{
    int oldest_fd = visit_from(0, "");
    for (size_t host = 1; host < count; host++)
        visit_from(host, "");
    assert_false(is_closed(oldest_fd));
    visit_from(count, "");
    assert_true(is_closed(oldest_fd));
    assert_int_equal(f.tally.drops[DROP_EDGE_FLOWS], 1);
}

static void a_quarter_of_the_connections_may_owe_a_head(void **state)
{
    f.relay.max_connections = 16;
    assert_arrivals_are_held_to(4);
}

static void at_most_2048_connections_may_owe_a_head(void **state)
{
    stage_need_descriptors(4200);
    assert_arrivals_are_held_to(2048);
}

static void an_address_has_up_to_1024_http_connections(void **state)
{
    stage_need_descriptors(2100);
    for (int i = 0; i < 1024; i++)
        assert_false(is_closed(visit_from(0, "")));
    assert_true(is_closed(visit_from(0, "")));
    assert_int_equal(f.tally.drops[DROP_ADDRESS_FLOWS], 1);
    assert_false(is_closed(visit_from(1, "")));
}

static bool may_shake_hands(size_t host)
{
    f.tally = (struct tally){0};
    visit_from(host, "\26");
    return f.tally.drops[DROP_ADDRESS_RATE] == 0;
}

static void tls_handshakes_come_200_a_second_from_each_and_20000_from_all(void **state)
{
    for (int i = 0; i < 200; i++)
        assert_true(may_shake_hands(0));
    assert_false(may_shake_hands(0));

    /* As if the others had come too. */
    for (in_addr_t other = 200; other < 20000 - 1; other++)
        assert_true(ration_take(&f.front->handshakes, ip_from_v4(other), uv_now(&stage.loop)));
    assert_true(may_shake_hands(1));
    assert_false(may_shake_hands(2));
    stage_pass(SECOND_MS);
    assert_true(may_shake_hands(0));
}

/* The room's own edge never answers, so what a player sends stays in this one. */
static int dial_silent_hop(void)
{
    f.passage.lanes[0].hop_front = f.passage.lanes[0].server;
    int fd = dial_room();
    stage_accept(f.server_fd);
    return fd;
}

static void the_longest_stalled_is_closed_once_queues_pass_their_budget(void **state)
{
    f.relay.max_held_bytes = 10;
    int first_fd = dial_silent_hop();
    int second_fd = dial_silent_hop();
    stage_say(first_fd, "12345");
    stage_until(f.relay.held_bytes == 5);
    stage_say(second_fd, "12345");
    stage_until(f.relay.held_bytes == 10);
    stage_say(second_fd, "6");
    stage_until(has_ended(first_fd));
    assert_int_equal(f.tally.drops[DROP_QUEUE_FULL], 1);
}

static void a_head_has_ten_seconds(void **state)
{
    int first_fd = visit_from(0, "GET / HT");
    assert_comes_after(10 * SECOND_MS, is_closed(first_fd));

    int later_fd = visit_and_idle();
    stage_pass(SECOND_MS);
    stage_say(later_fd, "GET / HT");
    assert_comes_after(10 * SECOND_MS, is_closed(later_fd));
    assert_int_equal(f.tally.drops[DROP_TIMED_OUT], 2);
}

static void an_http_connection_may_idle_for_a_minute(void **state)
{
    int fd = visit_and_idle();
    assert_comes_after(MINUTE_MS, is_closed(fd));
}

static void a_body_may_pause_for_one_to_two_minutes(void **state)
{
    int silent_fd = visit_from(0, POST);
    hear_call();
    assert_comes_after(MINUTE_MS, is_closed(silent_fd));

    int fd = visit_from(0, POST);
    hear_call();
    stage_say(fd, "{");
    stage_pass(MINUTE_MS);
    assert_comes_after(MINUTE_MS, is_closed(fd));
    assert_int_equal(f.tally.drops[DROP_TIMED_OUT], 2);
}

static void a_connection_may_be_silent_for_a_minute_once_it_is_half_closed(void **state)
{
    int fd = dial_room();
    int game_fd = stage_accept(f.server_fd);
    stage_say(fd, "hello");
    stage_hear(game_fd);
    stage_pass(DAY_MS);
    shutdown(fd, SHUT_WR);
    stage_until(has_ended(game_fd));
    assert_comes_after(MINUTE_MS, f.tally.drops[DROP_TIMED_OUT] == 1);
}

static void reaching_the_server_has_ten_seconds(void **state)
{
    dial_silent_hop();
    assert_comes_after(10 * SECOND_MS, f.tally.drops[DROP_UNREACHABLE] == 1);
}

static void connections_outlast_their_route_by_five_seconds(void **state)
{
    int fd = play();
    tcp_relay_close_lane(&f.passage.lanes[0]);
    assert_comes_after(5 * SECOND_MS, has_ended(fd));
}

static void an_address_stays_admitted_for_two_minutes_after_its_last_flow(void **state)
{
    const int64_t span_ms = INT64_C(2) * MINUTE_MS;
    struct in6_addr address = ip_from_v4(1);
    f.passage.route.rules.requires_ticket = true;
    gate_admit(&f.passage, address, 0);
    assert_int_equal(gate_enter(&f.passage, address, ENTRY_BY_ADDRESS, span_ms), DROP_NO_TICKET);
    assert_int_equal(gate_enter(&f.passage, address, ENTRY_BY_ADDRESS, span_ms - 1), DROP_NONE);

    gate_leave(&f.passage, address, DAY_MS);
    int64_t end_ms = DAY_MS + span_ms;
    assert_int_equal(gate_enter(&f.passage, address, ENTRY_BY_ADDRESS, end_ms), DROP_NO_TICKET);
    assert_int_equal(gate_enter(&f.passage, address, ENTRY_BY_ADDRESS, end_ms - 1), DROP_NONE);
    gate_leave(&f.passage, address, end_ms);
}

static void a_room_admits_twice_as_many_addresses_as_it_may_have_flows(void **state)
{
    for (in_addr_t address = 0; address < 200; address++)
        assert_int_equal(gate_admit(&f.passage, ip_from_v4(address), 0), DROP_NONE);
    assert_int_equal(gate_admit(&f.passage, ip_from_v4(200), 0), DROP_ROOM_FLOWS);
}

#define edge_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        edge_test(a_full_edge_closes_an_idle_connection_or_else_the_new_one),
        edge_test(api_calls_take_half_of_the_connections),
        edge_test(an_edge_for_one_connection_still_passes_a_call_on),
        edge_test(a_quarter_of_the_connections_may_owe_a_head),
        edge_test(at_most_2048_connections_may_owe_a_head),
        edge_test(an_address_has_up_to_1024_http_connections),
        edge_test(tls_handshakes_come_200_a_second_from_each_and_20000_from_all),
        edge_test(the_longest_stalled_is_closed_once_queues_pass_their_budget),
        edge_test(a_head_has_ten_seconds),
        edge_test(an_http_connection_may_idle_for_a_minute),
        edge_test(a_body_may_pause_for_one_to_two_minutes),
        edge_test(a_connection_may_be_silent_for_a_minute_once_it_is_half_closed),
        edge_test(reaching_the_server_has_ten_seconds),
        edge_test(connections_outlast_their_route_by_five_seconds),
        edge_test(an_address_stays_admitted_for_two_minutes_after_its_last_flow),
        edge_test(a_room_admits_twice_as_many_addresses_as_it_may_have_flows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
