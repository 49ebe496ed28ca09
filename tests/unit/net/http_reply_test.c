#include "unit/net/fixture.h"

#include "base/file.h"
#include "base/units.h"

#define HOLD "GET /hold HTTP/1.1\r\n\r\n"

static const char piece[256 * 1024];

static void users_text_stays_text_in_headers_and_errors(void **state)
{
    struct caller *caller = caller_new(*state, HOLD);
    struct http_request *request = fixture_take_held(*state);
    http_add_header(request, "X-Name", "a\r\nSet-Cookie: b");
    http_reply_error(request, 404, "room_not_found", "no room %s", "\"a\"\n");

    assert_string_equal(caller_take_body(caller, 404), "{\"error\":{\"code\":\"room_not_found\","
                                                       "\"message\":\"no room \\\"a\\\"\\n\"}}");
    assert_contains(caller->reply.data, "\r\nX-Name: aSet-Cookie: b\r\n");
    assert_contains(caller->reply.data, "\r\nContent-Type: application/json\r\n");
    assert_contains(caller->reply.data, " GMT\r\n");
}

static void head_and_no_content_replies_have_no_body(void **state)
{
    struct caller *caller = caller_new(*state, "HEAD /abc HTTP/1.1\r\nConnection: close\r\n\r\n");
    wait_until(*state, caller->has_ended);
    assert_true(text_ends_with(caller->received.data, "Content-Length: 4\r\n\r\n"));

    caller = caller_new(*state, HOLD "HEAD /hold HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n");
    http_reply(fixture_take_held(*state), 204, NULL, NULL, 0);
    assert_null(strstr(caller_take_reply(caller), "Content-"));

    struct http_request *request = fixture_take_held(*state);
    http_reply_begin(request, 200, "text/plain");
    http_reply_write(request, "dropped", 7, NULL, NULL);
    http_reply_end(request);
    assert_string_equal(caller_take_body(caller, 200), "");
    assert_string_equal(caller_take_body(caller, 200), "/next");
}

static void http_1_0_closes_unless_asked_not_to(void **state)
{
    struct caller *caller = caller_new(*state, "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    assert_contains(caller_take_reply(caller), "Connection: keep-alive\r\n");
    caller_send(caller, "GET / HTTP/1.0\r\n\r\n");
    assert_contains(caller_take_reply(caller), "Connection: close\r\n");
    wait_until(*state, caller->has_ended);
}

static struct http_request *begin_with_a_line(struct fixture *fixture)
{
    struct http_request *request = fixture_take_held(fixture);
    http_reply_begin(request, 200, "text/plain");
    http_reply_write(request, "", 0, NULL, NULL);
    http_reply_write(request, "first line\n", 11, NULL, NULL);
    return request;
}

static void reply_in_pieces_is_chunked_only_for_http_1_1(void **state)
{
    struct caller *caller = caller_new(*state, HOLD);
    http_reply_end(begin_with_a_line(*state));
    wait_until(*state, caller_has(caller, "chunked\r\n\r\nb\r\nfirst line\n\r\n0\r\n\r\n"));

    caller = caller_new(*state, "GET /hold HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
    http_reply_end(begin_with_a_line(*state));
    wait_until(*state, caller->has_ended);
    assert_false(caller->was_reset);
    assert_true(text_ends_with(caller->received.data, "close\r\n\r\nfirst line\n"));
}

static void aborted_reply_does_not_look_whole(void **state)
{
    struct caller *caller = caller_new(*state, HOLD);
    http_abort(begin_with_a_line(*state));
    wait_until(*state, caller->has_ended);
    assert_true(text_ends_with(caller->received.data, "first line\n\r\n"));

    caller = caller_new(*state, "GET /hold HTTP/1.0\r\n\r\n");
    http_abort(begin_with_a_line(*state));
    wait_until(*state, caller->has_ended);
    assert_true(caller->was_reset);
}

static void large_reply_arrives_whole_before_the_close(void **state)
{
    auto_free char *body = string_format("%0*d", 16 * (int)MIB, 7);
    struct caller *caller = caller_new(*state, "GET /hold HTTP/1.1\r\nConnection: close\r\n\r\n");
    http_reply(fixture_take_held(*state), 200, "text/plain", body, strlen(body));
    assert_true(text_equal(caller_take_body(caller, 200), body));
    wait_until(*state, caller->has_ended);
}

static void write_pieces(struct http_request *request, void *context)
{
    size_t *pieces_left = context;
    if (--*pieces_left == 0)
        http_reply_end(request);
    else
        http_reply_write(request, piece, sizeof(piece), write_pieces, pieces_left);
}

static void writer_is_paced_by_its_caller(void **state)
{
    size_t pieces_left = 129;
    struct caller *caller = caller_new(*state, "GET /hold HTTP/1.0\r\n\r\n");
    struct http_request *request = fixture_take_held(*state);
    http_reply_begin(request, 200, NULL);
    caller_take_body(caller, 200);

    caller->is_deaf = true;
    write_pieces(request, &pieces_left);
    for (int i = 0; i < 200; i++)
        fixture_turn(*state);
    assert_true(pieces_left > 0);

    caller->is_deaf = false;
    wait_until(*state, caller->has_ended);
    assert_int_equal(caller->received.length, 128 * sizeof(piece));
}

static void caller_that_does_not_read_is_cut_off(void **state)
{
    struct fixture *fixture = *state;
    caller_new(fixture, HOLD)->is_deaf = true;
    struct http_request *request = begin_with_a_line(fixture);
    for (int i = 0; i < 400; i++)
        http_reply_write(request, piece, sizeof(piece), NULL, NULL);
    assert_true(http_has_hung_up(request));
    http_reply_end(request);

    fixture_serve(fixture, (struct http_options){.idle_timeout_ms = 20}, "127.0.0.1:0");
    caller_new(fixture, HOLD)->is_deaf = true;
    request = begin_with_a_line(fixture);
    size_t pieces_left = SIZE_MAX;
    write_pieces(request, &pieces_left);
    wait_until(fixture, fixture->hangup_count == 1);
    http_reply_end(request);
}

static void hangup_is_noticed_before_and_during_a_reply(void **state)
{
    struct fixture *fixture = *state;
    struct caller *caller = caller_new(fixture, HOLD);
    struct http_request *request = fixture_take_held(fixture);
    assert_false(http_has_hung_up(request));
    fd_close(&caller->fd);
    wait_until(fixture, fixture->hangup_count == 1);
    assert_string_equal(http_peer_address(request), "127.0.0.1");
    http_reply(request, 200, "text/plain", "dropped", 7);

    caller = caller_new(fixture, HOLD);
    request = begin_with_a_line(fixture);
    wait_until(fixture, caller_has(caller, "first line\n\r\n"));
    fd_close(&caller->fd);
    wait_until(fixture, fixture->hangup_count == 2);
    http_reply_end(request);
}

static void caller_that_only_half_closes_gets_its_late_reply(void **state)
{
    struct fixture *fixture = *state;
    struct caller *caller = caller_new(fixture, HOLD "GET /next HTTP/1.1\r\n\r\n");
    shutdown(caller->fd, SHUT_WR);
    struct http_request *request = fixture_take_held(fixture);
    wait_until(fixture, caller->received.length > 0);
    http_reply(request, 200, "text/plain", "late", 4);
    assert_string_equal(caller_take_body(caller, 200), "late");
    assert_string_equal(caller_take_body(caller, 200), "/next");
    wait_until(fixture, caller->has_ended);

    caller = caller_new(fixture, HOLD);
    request = begin_with_a_line(fixture);
    shutdown(caller->fd, SHUT_WR);
    wait_until(fixture, caller_has(caller, "first line\n\r\n0"));
    http_reply_write(request, "more", 4, NULL, NULL);
    http_reply_end(request);
    wait_until(fixture, caller_has(caller, "\r\n04\r\nmore\r\n0\r\n\r\n"));
    assert_int_equal(fixture->hangup_count, 0);
}

static void request_outlives_its_closed_server(void **state)
{
    struct fixture *fixture = *state;
    struct caller *caller = caller_new(fixture, HOLD);
    struct http_request *request = fixture_take_held(fixture);
    http_server_close(take_pointer(&fixture->server));
    assert_int_equal(fixture->hangup_count, 0);
    wait_until(fixture, fixture->hangup_count == 1 && caller->has_ended);
    http_reply_error(request, 503, "stopping", "%s", http_path(request));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(users_text_stays_text_in_headers_and_errors),
        fixture_test(head_and_no_content_replies_have_no_body),
        fixture_test(http_1_0_closes_unless_asked_not_to),
        fixture_test(reply_in_pieces_is_chunked_only_for_http_1_1),
        fixture_test(aborted_reply_does_not_look_whole),
        fixture_test(large_reply_arrives_whole_before_the_close),
        fixture_test(writer_is_paced_by_its_caller),
        fixture_test(caller_that_does_not_read_is_cut_off),
        fixture_test(hangup_is_noticed_before_and_during_a_reply),
        fixture_test(caller_that_only_half_closes_gets_its_late_reply),
        fixture_test(request_outlives_its_closed_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
