#include <signal.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/units.h"
#include "mock.h"
#include "unit/test.h"

#define AT_ONCE SIZE_MAX
#define BARE " - - - - run=0 max=0 locked=0\n"

static const char whole_state[] =
    "{\"revision\": 7, \"server\": {\"id\": \"s\"}, \"ticket_key\": {\"x\":\"k\"}, \"rooms\": [{"
    "\"config\": {\"id\": \"}\\\"]\", \"n\": [1.0, {}]}, \"id\": \"r1\", \"run\": 8589934592,"
    "\"name\": \"\\u00e9\\u4e16\\ud83c\\udfae\\ud800\\/\\t界\", \"code\": \"KQ7M2X\","
    "\"group\": null, \"match\": \"m\", \"max_players\": 8, \"locked\": true,"
    "\"labels\": {\"m\\u0061p\": \"dust\", \"\": \"\"}, \"roster\": [\"ann\", \"bo\"]}]}";

/* Answers the watch, and waits for the next one. */
static void publish(struct mock *mock, const char *state)
{
    mock_reply(mock, &mock->watch, 200, state, AT_ONCE);
    mock_take(mock, &mock->watch);
}

static void expect_call(struct mock *mock, const char *request)
{
    assert_string_equal(mock_take_call(mock), request);
    mock_reply(mock, &mock->calls, 204, "", AT_ONCE);
}

static void outside_lodge_nothing_happens_and_no_ticket_passes(void **state)
{
    unsetenv("LODGE_SDK_URL");
    struct lodge *lodge = lodge_open();
    assert_null(lodge);
    lodge_poll(lodge, NULL, NULL);
    assert_false(lodge_ready(lodge, false));
    assert_false(lodge_check_ticket(lodge, NULL, "ticket", 1));
    assert_int_equal(lodge_pending(lodge), 0);
    assert_null(lodge_ticket_key(lodge));
    lodge_close(lodge);
}

static void senseless_url_is_an_error_and_not_taken_for_no_lodge(void **state)
{
    struct mock *mock = *state;
    lodge_close(mock->lodge);
    setenv("LODGE_SDK_URL", "nonsense", 1);
    mock->lodge = lodge_open();
    mock_expect(mock, "error connect unreachable\n");
}

static void room_arrives_whole_when_dribbled_a_byte_at_a_time(void **state)
{
    struct mock *mock = *state;
    mock_reply(mock, &mock->watch, 200, whole_state, 1);
    mock_expect(mock, "added r1 é世🎮\uFFFD/\t界 KQ7M2X - m run=8589934592 max=8 locked=1"
                      " map=dust = @ann @bo\n");
    assert_string_equal(mock->config.data, "{\"id\": \"}\\\"]\", \"n\": [1.0, {}]}");
    assert_string_equal(lodge_ticket_key(mock->lodge), "{\"x\":\"k\"}");
    assert_string_equal(mock_take(mock, &mock->watch), "GET /v1/rooms?after=7");
}

static void mebibyte_of_escaped_config_is_decoded(void **state)
{
    struct mock *mock = *state;
    auto_buffer struct buffer reply = {0};
    auto_buffer struct buffer config = {0};
    buffer_append_text(&reply, "{\"revision\":1,\"rooms\":[{\"id\":\"a\",\"config\":\"");
    while (config.length < MIB) {
        buffer_append_text(&reply, "\\u00e9\\u0000\\\"");
        buffer_append(&config, "é\0\"", 4);
    }
    buffer_append_text(&reply, "\"}]}");
    publish(mock, reply.data);
    assert_int_equal(mock->config.length, MIB);
    assert_memory_equal(mock->config.data, config.data, MIB);
}

static void each_change_is_told_once_and_removals_first(void **state)
{
    struct mock *mock = *state;
    publish(mock, "{\"revision\":1,\"rooms\":[{\"id\":\"c\"},{\"id\":\"a\"}]}");
    mock_expect(mock, "added c" BARE "added a" BARE);
    for (int i = 0; i < 2; i++)
        publish(mock, "{\"revision\":2,\"rooms\":[{\"id\":\"b\"},{\"id\":\"c\"}],"
                      "\"drain_deadline\":\"2028-02-29T23:59:08.678Z\",\"stopping\":false}");
    mock_expect(mock, "removed a\nadded b" BARE "draining 1835481548\n");
    for (int i = 0; i < 2; i++)
        publish(mock, "{\"revision\":3,\"rooms\":[],\"drain_deadline\":null,\"stopping\":true}");
    mock_expect(mock, "removed b\nremoved c\nstopping\n");
}

static void calls_go_out_in_order_with_text_escaped(void **state)
{
    struct mock *mock = *state;
    lodge_ready(mock->lodge, true);
    lodge_confirm_room(mock->lodge, "a/b \r\n");
    lodge_player_joined(mock->lodge, NULL, "\"世\\\n");
    lodge_player_left(mock->lodge, "r", "ann", true);
    lodge_set_label(mock->lodge, "r", "map", NULL);
    lodge_lock_room(mock->lodge, "r", false);
    lodge_end_room(mock->lodge, "r");
    assert_int_equal(lodge_pending(mock->lodge), 7);

    expect_call(mock, "POST /v1/ready {\"reuse\":true}");
    expect_call(mock, "POST /v1/rooms/a%2Fb%20%0D%0A/confirm");
    expect_call(mock, "POST /v1/rooms/current/joined {\"player\":\"\\u0022世\\u005C\\u000A\"}");
    expect_call(mock, "POST /v1/rooms/r/left {\"player\":\"ann\",\"hold\":true}");
    expect_call(mock, "POST /v1/rooms/r/labels {\"labels\":{\"map\":null}}");
    expect_call(mock, "POST /v1/rooms/r/lock {\"locked\":false}");
    assert_string_equal(mock_take_call(mock), "POST /v1/rooms/r/end");
    mock_reply(mock, &mock->calls, 404, "{\"error\":{\"code\":\"room_not_found\"}}", 1);
    mock_expect(mock, "error end room_not_found\n");
    assert_int_equal(lodge_pending(mock->lodge), 0);
}

static void each_ticket_gets_its_own_verdict(void **state)
{
    static const struct {
        int status;
        const char *body;
    } replies[] = {
        {200, "{\"player\":\"ann\",\"nickname\":\"A\",\"room\":{\"id\":\"r\"},\"data\":\"red\","
              "\"rejoined\":true}"},
        {403, "{\"error\":{\"code\":\"ticket_replayed\",\"message\":\"used\"}}"},
        {200, "{}"},
    };

    struct mock *mock = *state;
    for (size_t i = 0; i < 3; i++)
        lodge_check_ticket(mock->lodge, "r", "t", i);
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(mock_take_call(mock),
                            "POST /v1/tickets/check {\"ticket\":\"t\",\"room\":\"r\"}");
        mock_reply(mock, &mock->calls, replies[i].status, replies[i].body, 3);
    }
    mock_expect(mock, "accepted 0 ann A r \"red\" rejoined=1\nrefused 1 ticket_replayed\n"
                      "refused 2 bad_reply\n");
}

static void pings_keep_coming(void **state)
{
    struct mock *mock = *state;
    assert_string_equal(mock_take(mock, &mock->calls), "POST /v1/health");
    assert_int_equal(lodge_pending(mock->lodge), 0);
}

static void stalled_keeper_fills_the_queue_and_then_gets_all_of_it(void **state)
{
    struct mock *mock = *state;
    auto_free char *value = string_format("%*s", LODGE_CALL_MAX_BYTES, "");
    assert_false(lodge_set_label(mock->lodge, NULL, "key", value));

    size_t count = 0;
    value[LODGE_CALL_MAX_BYTES - KIB] = '\0';
    for (; lodge_set_label(mock->lodge, NULL, "key", value); count++)
        mock_poll(mock);
    assert_in_range(count * strlen(value), LODGE_QUEUE_MAX_BYTES * 0.9, LODGE_QUEUE_MAX_BYTES);

    auto_free char *request =
        string_format("POST /v1/rooms/current/labels {\"labels\":{\"key\":\"%s\"}}", value);
    while (count-- > 0)
        expect_call(mock, request);
    assert_true(lodge_set_label(mock->lodge, NULL, "key", value));
}

static void queue_holds_a_limited_number_of_calls(void **state)
{
    struct mock *mock = *state;
    while (lodge_end_room(mock->lodge, NULL))
        continue;
    assert_int_equal(lodge_pending(mock->lodge), LODGE_QUEUE_MAX_CALLS);
}

static void only_unanswered_calls_are_repeated_after_a_hang_up(void **state)
{
    struct mock *mock = *state;
    lodge_confirm_room(mock->lodge, "a");
    lodge_confirm_room(mock->lodge, "b");
    expect_call(mock, "POST /v1/rooms/a/confirm");
    mock_take_call(mock);
    mock_send(mock, &mock->calls, "HTTP/1.1 20", AT_ONCE);
    mock_accept(mock, &mock->calls);
    expect_call(mock, "POST /v1/rooms/b/confirm");

    publish(mock, "{\"revision\":4}");
    mock_accept(mock, &mock->watch);
    assert_string_equal(mock_take(mock, &mock->watch), "GET /v1/rooms?after=4");
    mock_expect(mock, "");
}

/* The unread reply is what makes the SDK send before it has seen the hang-up. */
static void sending_to_a_closed_connection_raises_no_signal(void **state)
{
    struct mock *mock = *state;
    signal(SIGPIPE, SIG_DFL);
    lodge_ready(mock->lodge, false);
    mock_take_call(mock);
    assert_true(fd_write_all(mock->calls.fd, "HTTP", 4));
    fd_close(&mock->calls.fd);
    for (int i = 0; i < 100; i++)
        lodge_end_room(mock->lodge, "a");
    mock_accept(mock, &mock->calls);
    expect_call(mock, "POST /v1/ready");
}

static void keeper_that_hangs_up_unheard_is_reported_and_tried_again(void **state)
{
    struct mock *mock = *state;
    mock_accept(mock, &mock->watch);
    mock_accept(mock, &mock->watch);
    mock_expect(mock, "error connect unreachable\n");
    assert_string_equal(mock_take(mock, &mock->watch), "GET /v1/rooms");
}

static void oversized_reply_fails_only_its_own_call(void **state)
{
    struct mock *mock = *state;
    lodge_check_ticket(mock->lodge, NULL, "t", 5);
    lodge_ready(mock->lodge, false);
    mock_take_call(mock);
    mock_send(mock, &mock->calls, "HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n", AT_ONCE);
    mock_expect(mock, "refused 5 bad_reply\n");
    mock_accept(mock, &mock->calls);
    expect_call(mock, "POST /v1/ready");
}

/* The sanitizers judge the damaged replies, and the last lines what they leave behind. */
static void json_cut_off_anywhere_does_no_harm(void **state)
{
    struct mock *mock = *state;
    for (size_t length = strlen("{\"revision\": 7"); length < strlen(whole_state); length++) {
        auto_free char *cut = string_format("%.*s", (int)length, whole_state);
        publish(mock, cut);
        publish(mock, "{\"revision\":1}");
    }
    buffer_truncate(&mock->events, 0);
    publish(mock, "{\"revision\":2,\"rooms\":[{\"id\":\"a\"}]}");
    mock_expect(mock, "added a" BARE);
}

#define mock_test(name) cmocka_unit_test_setup_teardown(name, mock_set_up, mock_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outside_lodge_nothing_happens_and_no_ticket_passes),
        mock_test(senseless_url_is_an_error_and_not_taken_for_no_lodge),
        mock_test(room_arrives_whole_when_dribbled_a_byte_at_a_time),
        mock_test(mebibyte_of_escaped_config_is_decoded),
        mock_test(each_change_is_told_once_and_removals_first),
        mock_test(calls_go_out_in_order_with_text_escaped),
        mock_test(each_ticket_gets_its_own_verdict),
        mock_test(pings_keep_coming),
        mock_test(stalled_keeper_fills_the_queue_and_then_gets_all_of_it),
        mock_test(queue_holds_a_limited_number_of_calls),
        mock_test(only_unanswered_calls_are_repeated_after_a_hang_up),
        mock_test(sending_to_a_closed_connection_raises_no_signal),
        mock_test(keeper_that_hangs_up_unheard_is_reported_and_tried_again),
        mock_test(oversized_reply_fails_only_its_own_call),
        mock_test(json_cut_off_anywhere_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
