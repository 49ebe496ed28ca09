/* The matcher's limits on what adds up. The core runs alone, and its batches are thrown away. */
#include "matcher/core/core.h"

#include "base/units.h"
#include "matcher/auth/limiter.h"
#include "matcher/core/cluster.h"
#include "matcher/core/server_inputs.h"
#include "matcher/usage/ledger.h"
#include "matcher/usage/state.h"
#include "unit/limits/bound.h"

enum {
    LINK = 1,
};

static struct fixture {
    struct core *core;
    struct instant now;
    struct denial denial;
    struct observed server;
} f;

static void drop_batches(void)
{
    for (struct batch batch; core_take_batch(f.core, &batch);)
        batch_fini(&batch);
}

static void report(enum observed_state state)
{
    f.server.state = state;
    f.server.revision++;
    f.server.end = (struct ending){state == OBSERVED_GONE ? END_FINISHED : END_NONE, "done"};
    core_observe(f.core, f.now, LINK, &f.server);
    drop_batches();
}

static void meet_server(const struct server *server)
{
    f.server = (struct observed){server->row.id, .host = "box"};
    report(OBSERVED_READY);
}

/* `*state` comes with more keys for the manifest, or NULL. */
static int set_up(void **state)
{
    auto_free char *text =
        string_format("{app: game, command: ./game, %s}", (const char *)*state ?: "");
    struct error err;
    f = (struct fixture){.now = {DAY_MS, DAY_MS}};
    f.core = core_new(&(struct core_options){DAY_MS}, &(struct snapshot){0}, f.now, &err);
    core_hello(f.core, f.now, LINK,
               &(struct hello){LINK_VERSION, "box", "eu", "host", id_from_bits(1, 1), "", 100});
    assert_non_null(core_deploy_take(f.core, f.now, manifest_parse("", text, strlen(text), &err),
                                     &(struct deploy){"build"}, "test", &f.denial));
    meet_server(table_item(f.core->servers.first, struct server, by_id));
    report(OBSERVED_GONE);
    return 0;
}

static int tear_down(void **state)
{
    core_free(f.core);
    return 0;
}

static const struct room *open_room(const char *name, const char *config)
{
    const struct room *room =
        core_open_room(f.core, f.now, "game", name, &(struct room_options){.config = config},
                       "test", &(bool){0}, &f.denial);
    drop_batches();
    return room;
}

static void an_app_has_up_to_100000_pending_rooms(void **state)
{
    assert_non_null(open_room("placed", NULL)->server);
    uint64_t first_key = open_room(NULL, NULL)->row.key;
    for (int i = 1; i < 100000; i++)
        assert_non_null(open_room(NULL, NULL));
    assert_null(open_room(NULL, NULL));
    assert_int_equal(f.denial.code, DENIED_TOO_MANY_ROOMS);
    assert_contains(f.denial.err.message, "limit of 100000 rooms");

    core_end_room(f.core, f.now, first_key, "test");
    assert_non_null(open_room(NULL, NULL));
}

static const struct seat *join(const char *player)
{
    struct join wish = {JOIN_BY_NAME, "game", "friday", player, .actor = "test"};
    return core_join(f.core, f.now, &wish, &(bool){0}, &f.denial);
}

/* The game says that all but one have come. */
static void a_room_without_max_players_has_a_million_seats(void **state)
{
    const struct room *room = open_room("friday", NULL);
    meet_server(room->server);
    f.server.rooms = &(struct observed_room){room->row.run, 1000000 - 1};
    f.server.room_count = 1;
    report(OBSERVED_READY);

    assert_non_null(join("ann"));
    assert_null(join("bo"));
    assert_contains(f.denial.err.message, "all 1000000 seats");
}

static char *text_of_bytes(size_t length)
{
    char *text = memory_new(length + 1);
    memset(text, '1', length);
    return text;
}

static const struct room *open_room_of_bytes(char name, size_t size_bytes)
{
    auto_free char *config = text_of_bytes(size_bytes - strlen("a") - strlen("{}"));
    return open_room((char[]){name, '\0'}, config);
}

static bool takes_room_after(size_t size_bytes)
{
    const struct server *server = open_room_of_bytes('a', size_bytes - 15 * MIB)->server;
    for (int i = 1; i < 16; i++)
        assert_ptr_equal(open_room_of_bytes((char)('a' + i), MIB)->server, server);
    return open_room("last", NULL)->server == server;
}

static void a_server_takes_another_room_below_16_mebibytes(void **state)
{
    assert_true(takes_room_after(16 * MIB - 1));
}

static void a_server_takes_no_more_rooms_at_16_mebibytes(void **state)
{
    assert_false(takes_room_after(16 * MIB));
}

static bool annotate(const struct server *server, const char *value)
{
    struct edit edit = {.annotations = {&(struct trait_text){"a", value}, 1}};
    bool is_taken =
        core_edit_server(f.core, f.now, "game", server->row.id.text, &edit, "test", &f.denial);
    drop_batches();
    return is_taken;
}

static const struct server *ready_server(void)
{
    const struct server *server = open_room("friday", NULL)->server;
    meet_server(server);
    return server;
}

static void up_to_1024_edits_wait_for_a_keeper(void **state)
{
    const struct server *server = ready_server();
    for (int i = 0; i < 1024; i++)
        assert_true(annotate(server, ""));
    assert_false(annotate(server, ""));
    assert_contains(f.denial.err.message, "limit of 1024 edits");
}

/* Whether one more is taken, once those that wait have that size as JSON. */
static bool edit_after(size_t size_bytes)
{
    const struct server *server = ready_server();
    auto_free char *large = text_of_bytes(300 * KIB);
    for (int i = 0; i < 6; i++)
        assert_true(annotate(server, large));
    size_t earlier_bytes = strlen(server->row.edits);
    assert_true(annotate(server, ""));
    size_t overhead_bytes = strlen(server->row.edits) - earlier_bytes;
    large[size_bytes - earlier_bytes - 2 * overhead_bytes] = '\0';
    assert_true(annotate(server, large));
    assert_int_equal(strlen(server->row.edits), size_bytes);
    return annotate(server, "");
}

static void edits_are_taken_until_2_mebibytes_wait(void **state)
{
    assert_true(edit_after(2 * MIB - 1));
    report(OBSERVED_GONE);
    assert_false(edit_after(2 * MIB));
    assert_contains(f.denial.err.message, "2 MiB");
}

static const struct room *open_kind(const char *app, const char *profile)
{
    return core_open_room(f.core, f.now, app, NULL, &(struct room_options){.profile = profile},
                          "test", &(bool){0}, &f.denial);
}

/* Two places come free. The first goes to `game`, and it is then the turn of another app, whose
 * room has that position in the line. */
static bool is_served_at(uint32_t position)
{
    static const char text[] = "{app: other, command: ./game}";
    core_deploy_take(f.core, f.now, manifest_parse("", text, strlen(text), &(struct error){0}),
                     &(struct deploy){"build"}, "test", &f.denial);
    meet_server(table_item(f.core->servers.first, struct server, by_id));
    report(OBSERVED_GONE);
    meet_server(open_kind("other", NULL)->server);
    report(OBSERVED_GONE);
    core_link_closed(f.core, f.now, LINK);

    for (uint32_t i = 0; i < position; i++) {
        auto_free char *profile = string_format("p%u", i);
        assert_non_null(open_kind("game", profile));
    }
    const struct room *room = open_kind("other", NULL);
    core_hello(f.core, f.now, LINK,
               &(struct hello){LINK_VERSION, "box", "eu", "host", id_from_bits(1, 1), "", 2});
    drop_batches();
    assert_int_equal(f.core->turns.count, position + 1 - 2);
    return room->server != NULL;
}

static void the_64th_kind_of_room_is_compared(void **state)
{
    assert_true(is_served_at(64));
}

static void the_65th_kind_of_room_is_not_compared(void **state)
{
    assert_false(is_served_at(65));
}

static void pass(int64_t span_ms)
{
    f.now.monotonic_ms += span_ms;
    f.now.wall_ms += span_ms;
    core_tick(f.core, f.now);
    drop_batches();
}

static void a_room_waits_for_its_queue_timeout(void **state)
{
    ready_server();
    const struct room *room = open_room("queued", NULL);
    pass(MINUTE_MS - 1);
    assert_int_equal(room->row.state, ROOM_PENDING);
    pass(1);
    assert_int_equal(room->row.state, ROOM_ENDED);
}

static void a_trial_waits_three_seconds_for_a_cluster(void **state)
{
    static const char text[] = "{app: other, command: ./game}";
    core_link_closed(f.core, f.now, LINK);
    pass(DAY_MS);
    core_deploy_take(f.core, f.now, manifest_parse("", text, strlen(text), &(struct error){0}),
                     &(struct deploy){"build"}, "test", &f.denial);
    pass(3 * SECOND_MS - 1);
    assert_int_equal(f.core->proving.count, 1);
    pass(1);
    assert_int_equal(f.core->proving.count, 0);
}

static void a_silent_cluster_is_lost_in_its_time_and_listed_for_seven_days(void **state)
{
    const struct cluster *cluster = cluster_find(f.core, "box");
    core_link_closed(f.core, f.now, LINK);
    pass(DAY_MS - 1);
    assert_int_equal(cluster->row.lost_at_ms, 0);
    pass(1);
    assert_int_equal(cluster->row.lost_at_ms, f.now.wall_ms);
    pass(7 * DAY_MS - 1);
    assert_non_null(cluster_find(f.core, "box"));
    pass(1);
    assert_null(cluster_find(f.core, "box"));
}

static void usage_tells_1000_labels_apart_in_a_day(void **state)
{
    ledger_open(f.core, &(struct snapshot){0}, f.now, false);
    for (int i = 0; i <= 1000; i++) {
        auto_free char *label = string_format("%d", i);
        assert_string_equal(audience_admit_label(f.core, "game", label),
                            i < 1000 ? label : "(other)");
    }
}

static void a_rate_allows_its_count_at_once_and_then_one_in_each_share_of_its_period(void **state)
{
    struct limiter limiter = {0};
    struct rate rate = {20, MINUTE_MS};
    for (int i = 0; i < 20; i++) {
        assert_int_equal(limiter_wait_ms(&limiter, "ann", rate, 0), 0);
        limiter_spend(&limiter, "ann", rate, 0);
    }
    assert_int_equal(limiter_wait_ms(&limiter, "ann", rate, 2999), 1);
    assert_int_equal(limiter_wait_ms(&limiter, "ann", rate, 3000), 0);
    limiter_fini(&limiter);
}

static void the_rates_of_500000_callers_are_counted(void **state)
{
    struct limiter limiter = {0};
    struct rate rate = {1, MINUTE_MS};
    for (int i = 0; i < 500000; i++) {
        char key[16];
        snprintf(key, sizeof(key), "%d", i);
        limiter_spend(&limiter, key, rate, 0);
    }
    limiter_spend(&limiter, "499999", rate, 0);
    assert_int_not_equal(limiter_wait_ms(&limiter, "0", rate, 0), 0);
    limiter_spend(&limiter, "one more", rate, 0);
    assert_int_equal(limiter_wait_ms(&limiter, "0", rate, 0), 0);
    assert_int_not_equal(limiter_wait_ms(&limiter, "1", rate, 0), 0);
    limiter_fini(&limiter);
}

#define core_test(name, keys) \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, keys)

int main(void)
{
    auto_buffer struct buffer profiles = {0};
    buffer_append_text(&profiles, "profiles: {");
    append_repeated(&profiles, "p@: {}, ", 65);
    buffer_append_text(&profiles, "}");

    const struct CMUnitTest tests[] = {
        core_test(an_app_has_up_to_100000_pending_rooms, "max_servers: 1"),
        core_test(a_room_without_max_players_has_a_million_seats, NULL),
        core_test(a_server_takes_another_room_below_16_mebibytes, "rooms_per_server: 100"),
        core_test(a_server_takes_no_more_rooms_at_16_mebibytes, "rooms_per_server: 100"),
        core_test(up_to_1024_edits_wait_for_a_keeper, NULL),
        core_test(edits_are_taken_until_2_mebibytes_wait, NULL),
        core_test(a_room_waits_for_its_queue_timeout, "max_servers: 1"),
        core_test(a_trial_waits_three_seconds_for_a_cluster, NULL),
        core_test(a_silent_cluster_is_lost_in_its_time_and_listed_for_seven_days, NULL),
        core_test(usage_tells_1000_labels_apart_in_a_day, NULL),
        cmocka_unit_test(a_rate_allows_its_count_at_once_and_then_one_in_each_share_of_its_period),
        cmocka_unit_test(the_rates_of_500000_callers_are_counted),
        core_test(the_64th_kind_of_room_is_compared, profiles.data),
        core_test(the_65th_kind_of_room_is_not_compared, profiles.data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
