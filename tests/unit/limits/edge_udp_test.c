/* The limits on flows in user space, as docs/edge.md and docs/edge-udp.md have them. */
#include <fcntl.h>
#include <unistd.h>

#include "base/units.h"
#include "edge/gate.h"
#include "edge/passages.h"
#include "edge/udp/hop_note.h"
#include "edge/udp/meter.h"
#include "edge/udp/udp_relay.h"
#include "model/manifest/manifest.h"
#include "unit/limits/stage.h"

enum {
    /* Of IPv4 and UDP. They count as a packet's bytes. */
    HEADER_BYTES = 28,
};

static struct fixture {
    char folder[sizeof("/tmp/lodge-udp-XXXXXX")];
    int data_fd;
    int game_fd;
    union address flow; /* from which the game last heard */
    struct tally tally;
    struct passage passage;
    struct udp_relay *relay;
} f;

static int open_port(void)
{
    union address any_port = stage_address(0, 0);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(bind(fd, &any_port.any, sizeof(any_port.ipv4)), 0);
    return fd;
}

static void open_lane(struct lane *lane)
{
    /* Another process can take the port in between. */
    struct error err;
    for (int tries = 0; tries < 10; tries++) {
        int fd = open_port();
        *lane = (struct lane){&f.passage, .number = socket_port(fd),
                              .server = stage_address(0, socket_port(f.game_fd))};
        close(fd);
        if (udp_relay_open_lane(f.relay, lane, &err))
            return;
    }
    fail_msg("%s", err.message);
}

static int set_up(void **state)
{
    stage_set_up(state);
    f = (struct fixture){
        .folder = "/tmp/lodge-udp-XXXXXX",
        .game_fd = stage_keep(open_port()),
        .passage.route = {.run = 1,
                          .hop_key = "secret",
                          .rules = {.flows_per_address = 999, .flows_per_room = 999}},
    };
    f.passage.route.rules.flow_timeout_ms = MINUTE_MS;
    f.data_fd = stage_keep(open(mkdtemp(f.folder), O_RDONLY | O_DIRECTORY));
    struct udp_relay_options options = {&stage.loop,      "127.0.0.1", .kernel = KERNEL_OFF,
                                        .max_flows = 100, f.data_fd,   &f.tally};
    f.relay = udp_relay_new(&options, &(struct error){0});
    open_lane(&f.passage.lanes[0]);
    return 0;
}

static int tear_down(void **state)
{
    udp_relay_close(f.relay, false);
    gate_sweep(&f.passage, INT64_MAX);
    unlinkat(f.data_fd, "udp-flows", 0);
    return stage_tear_down(state) | rmdir(f.folder);
}

static int player_at(size_t host)
{
    return stage_connect(SOCK_DGRAM, host, f.passage.lanes[0].number);
}

static enum drop await_verdict(void)
{
    stage_until(memcmp(&f.tally, &(struct tally){0}, sizeof(f.tally)) != 0);
    enum drop found = DROP_NONE;
    for (enum drop drop = DROP_NONE; drop <= DROP_TLS; drop++)
        found = f.tally.drops[drop] > 0 ? drop : found;
    f.tally = (struct tally){0};
    return found;
}

static enum drop send_inward(int fd)
{
    stage_say(fd, "x");
    enum drop drop = await_verdict();
    if (drop == DROP_NONE) {
        union address from;
        socklen_t from_bytes = sizeof(from);
        stage_until(is_readable(f.game_fd));
        assert_int_equal(recvfrom(f.game_fd, &(char){0}, 1, 0, &from.any, &from_bytes), 1);
        f.flow = from;
    }
    return drop;
}

static enum drop answer(size_t size_bytes)
{
    static const char bytes[16 * KIB];
    size_t length = size_bytes - HEADER_BYTES;
    assert_int_equal(sendto(f.game_fd, bytes, length, 0, &f.flow.any, sizeof(f.flow.ipv4)), length);
    return await_verdict();
}

static void assert_passes(int fd, int count)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(send_inward(fd), DROP_NONE);
}

static int two_way_player_at(size_t host)
{
    int fd = player_at(host);
    for (int turn = 0; turn < 3; turn++) {
        assert_passes(fd, 1);
        assert_int_equal(answer(100), DROP_NONE);
    }
    return fd;
}

static void an_address_has_a_burst_of_one_second_and_then_its_rate(void **state)
{
    f.passage.route.rules.packets_per_address = 2000;
    int fd = two_way_player_at(0);
    assert_passes(fd, 2000);
    assert_int_equal(send_inward(fd), DROP_ADDRESS_RATE);
    stage_pass(10);
    assert_passes(fd, 20);
    assert_int_equal(send_inward(fd), DROP_ADDRESS_RATE);

    int on_trial_fd = player_at(0);
    assert_passes(on_trial_fd, 2000);
    assert_int_equal(send_inward(on_trial_fd), DROP_ADDRESS_RATE);
}

static void a_room_has_a_burst_of_one_second_and_then_its_rate(void **state)
{
    f.passage.route.rules.packets_per_room = 2000;
    int fds[] = {two_way_player_at(0), two_way_player_at(1)};
    assert_passes(fds[0], 1000);
    assert_passes(fds[1], 1000);
    assert_int_equal(send_inward(fds[0]), DROP_ROOM_RATE);
    stage_pass(10);
    assert_passes(fds[0], 20);
    assert_int_equal(send_inward(fds[1]), DROP_ROOM_RATE);
}

static void a_flow_on_trial_is_sent_thrice_its_bytes_and_8_kibibytes_and_2_a_second(void **state)
{
    size_t most_bytes = 3 * (1 + HEADER_BYTES) + 8 * KIB;
    assert_passes(player_at(0), 1);
    assert_int_equal(answer(most_bytes + 1), DROP_AMPLIFICATION);
    assert_int_equal(answer(most_bytes), DROP_NONE);
    stage_pass(SECOND_MS);
    assert_int_equal(answer(2 * KIB + 1), DROP_AMPLIFICATION);
    assert_int_equal(answer(2 * KIB), DROP_NONE);
}

static void a_full_edge_shelters_a_flow_on_trial_for_two_seconds(void **state)
{
    for (size_t host = 0; host < 100; host++)
        assert_passes(player_at(host), 1);
    stage_pass(2 * SECOND_MS - 1);
    assert_int_equal(send_inward(player_at(100)), DROP_EDGE_FLOWS);
    stage_pass(1);
    assert_passes(player_at(101), 1);
}

static void flows_on_trial_leave_the_last_eighth_of_a_room(void **state)
{
    f.passage.route.rules.flows_per_room = 64;
    for (size_t host = 0; host < 56; host++)
        assert_passes(player_at(host), 1);
    assert_int_equal(send_inward(player_at(56)), DROP_ROOM_FLOWS);
}

static bool agrees_to_note_from(int64_t offset_ms)
{
    static uint64_t flow_id;
    union address player = stage_address(0, 4242);
    struct hop_note note = {NOTE_VOUCH, 0, ++flow_id, clock_wall_ms() + offset_ms,
                            end_from_address(&player)};
    unsigned char bytes[NOTE_BYTES];
    hop_note_write(bytes, &note, f.passage.route.hop_key);
    int fd = player_at(0);
    f.tally = (struct tally){0};
    stage_send(fd, bytes, sizeof(bytes));
    stage_until(is_readable(fd) || f.tally.drops[DROP_BAD_HOP] > 0);
    return is_readable(fd);
}

static void the_clocks_of_edges_may_differ_by_a_minute(void **state)
{
    assert_true(agrees_to_note_from(MINUTE_MS));
    assert_false(agrees_to_note_from(MINUTE_MS + 1));
    assert_true(agrees_to_note_from(-MINUTE_MS));
    assert_false(agrees_to_note_from(-MINUTE_MS - 1));
}

/* Each flow is looked at once a second, and a timer that is late runs only once. */
static void pass_seconds(int count)
{
    for (int i = 0; i < count * SECOND_MS; i += 20)
        stage_pass(20);
}

static void a_silent_flow_lasts_its_timeout(void **state)
{
    two_way_player_at(0);
    pass_seconds(60);
    assert_int_equal(udp_relay_flow_count(f.relay), 1);
    pass_seconds(1);
    assert_int_equal(udp_relay_flow_count(f.relay), 0);
}

static void use_default_rules(void)
{
    static const char text[] = "{app: game, command: ./game, edge: only}";
    struct manifest *manifest = manifest_parse("", text, strlen(text), &(struct error){0});
    f.passage.route.rules = manifest->relay;
    manifest_free(manifest);
}

static struct in6_addr address_of(size_t host)
{
    return (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff, 127, 0, (uint8_t)host, 1}};
}

static void by_default_an_address_has_128_flows_and_a_room_4096(void **state)
{
    use_default_rules();
    for (size_t host = 0; host < 4096 / 128; host++) {
        for (int i = 0; i < 128; i++)
            assert_int_equal(gate_enter(&f.passage, address_of(host), ENTRY_BY_ADDRESS, 0),
                             DROP_NONE);
        assert_int_equal(gate_enter(&f.passage, address_of(host), ENTRY_BY_ADDRESS, 0),
                         DROP_ADDRESS_FLOWS);
    }
    assert_int_equal(gate_enter(&f.passage, address_of(99), ENTRY_BY_ADDRESS, 0), DROP_ROOM_FLOWS);
    for (size_t i = 0; i < 4096; i++)
        gate_leave(&f.passage, address_of(i / 128), 0);
}

/* So many would take long through sockets, so only the last of each address go that way. */
static void by_default_an_address_has_20000_packets_a_second_and_a_room_500000(void **state)
{
    use_default_rules();
    for (size_t host = 0; host < 500000 / 20000; host++) {
        int fd = two_way_player_at(host);
        struct flow *flow = list_item(f.passage.lanes[0].udp->flows.last, struct flow, in_lane);
        for (int i = 1; i < 20000; i++)
            assert_int_equal(meters_charge(flow), DROP_NONE);
        assert_passes(fd, 1);
        assert_int_equal(send_inward(fd), DROP_ADDRESS_RATE);
    }
    assert_int_equal(send_inward(two_way_player_at(99)), DROP_ROOM_RATE);
}

static void a_route_that_the_matcher_no_longer_lists_stays_for_an_hour(void **state)
{
    struct passages passages = {&(struct edge_card){.region = "eu"},
                                .neighbours = &(struct neighbours){0}, .udp = f.relay};
    struct room_route route = {.room = id_from_bits(1, 1), .region = "eu"};
    passages_route_take(&passages, &route, &(struct arena){0});
    stage_pass(DAY_MS);
    passages_begin_list(&passages);
    passages_end_list(&passages);

    stage_pass(HOUR_MS - 1);
    passages_tend(&passages);
    assert_non_null(passages_find(&passages, route.room.text));
    stage_pass(1);
    passages_tend(&passages);
    assert_null(passages_find(&passages, route.room.text));
    passages_fini(&passages);
}

#define relay_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        relay_test(an_address_has_a_burst_of_one_second_and_then_its_rate),
        relay_test(a_room_has_a_burst_of_one_second_and_then_its_rate),
        relay_test(a_flow_on_trial_is_sent_thrice_its_bytes_and_8_kibibytes_and_2_a_second),
        relay_test(a_full_edge_shelters_a_flow_on_trial_for_two_seconds),
        relay_test(flows_on_trial_leave_the_last_eighth_of_a_room),
        relay_test(the_clocks_of_edges_may_differ_by_a_minute),
        relay_test(a_silent_flow_lasts_its_timeout),
        relay_test(by_default_an_address_has_128_flows_and_a_room_4096),
        relay_test(by_default_an_address_has_20000_packets_a_second_and_a_room_500000),
        relay_test(a_route_that_the_matcher_no_longer_lists_stays_for_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
