#include "unit/net/fixture.h"

#include <errno.h>

#include "base/file.h"
#include "base/units.h"

#define CHUNKED_ECHO "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"

struct upload {
    uint64_t size_bytes;
    size_t end_count;
    enum http_body_result result;
    bool pauses;
};

static void on_data(struct http_request *request, const char *bytes, size_t length, void *context)
{
    struct upload *upload = context;
    upload->size_bytes += length;
    if (upload->pauses)
        http_pause_body(request);
}

static void on_end(struct http_request *request, enum http_body_result result, void *context)
{
    struct upload *upload = context;
    upload->end_count++;
    upload->result = result;
}

static struct http_request *stream_held(struct fixture *fixture, struct upload *upload)
{
    struct http_request *request = fixture_take_held(fixture);
    http_stream_body(request, &(struct http_body_reader){UINT64_MAX, on_data, on_end, upload});
    assert_int_equal(upload->size_bytes + upload->end_count, 0);
    return request;
}

/* A whole exchange on another connection gives the server time to do what it should not. */
static void let_server_run(struct fixture *fixture)
{
    caller_take_body(caller_new(fixture, "GET / HTTP/1.1\r\n\r\n"), 200);
}

static void body_at_the_limit_is_read_and_one_above_is_not(void **state)
{
    auto_free char *fitting =
        string_format("POST /echo HTTP/1.1\r\nContent-Length: 1000\r\n\r\n%01000d", 0);
    struct caller *caller = caller_new(*state, fitting);
    assert_int_equal(strlen(caller_take_body(caller, 200)), FIXTURE_MAX_BODY_BYTES);
    caller_send(caller, "POST /echo HTTP/1.1\r\nContent-Length: 1001\r\n\r\n");
    caller_take_body(caller, 413);

    auto_free char *chunks = string_format(CHUNKED_ECHO "3e8\r\n%01000d\r\n1\r\nx", 0);
    caller_take_body(caller_new(*state, chunks), 413);
}

static void continue_is_sent_only_for_a_body_that_is_wanted(void **state)
{
    struct caller *caller = caller_new(
        *state, "POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    caller_take_body(caller, 100);
    caller_send(caller, "hi");
    assert_string_equal(caller_take_body(caller, 200), "hi");

    caller_send(caller,
                "POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2000\r\n\r\n");
    caller_take_body(caller, 413);
    assert_contains(caller->reply.data, "Connection: close\r\n");
}

static void broken_body_still_gets_its_reply(void **state)
{
    auto_free char *trailer = string_format(CHUNKED_ECHO "0\r\nA: %0100000d", 0);
    const char *inputs[] = {CHUNKED_ECHO "zz\r\n", CHUNKED_ECHO "1\r\nabc", trailer};
    for (size_t i = 0; i < ARRAY_LENGTH(inputs); i++) {
        struct caller *caller = caller_new(*state, inputs[i]);
        caller_take_body(caller, 400);
        wait_until(*state, caller->has_ended);
    }

    struct caller *cut = caller_new(*state, "POST /echo HTTP/1.1\r\nContent-Length: 9\r\n\r\nab");
    shutdown(cut->fd, SHUT_WR);
    caller_take_body(cut, 400);
}

static void early_reply_reaches_a_caller_that_first_sends_everything(void **state)
{
    size_t size_bytes = 32 * MIB;
    auto_free char *body = memory_new(size_bytes);
    struct caller *caller =
        caller_new(*state, "PUT /early HTTP/1.1\r\nContent-Length: 33554432\r\n\r\n");
    caller->is_deaf = true;
    caller_send_bytes(caller, body, size_bytes);
    caller->is_deaf = false;
    assert_string_equal(caller_take_body(caller, 200), "/early");
    assert_contains(caller->reply.data, "Connection: close\r\n");
}

static void lingering_ends_however_much_is_sent(void **state)
{
    fixture_serve(*state, (struct http_options){.idle_timeout_ms = 20}, "127.0.0.1:0");
    struct caller *caller =
        caller_new(*state, "PUT / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n");
    static const char more[4096];
    wait_until(*state, send(caller->fd, more, sizeof(more), MSG_NOSIGNAL) < 0 && errno != EAGAIN);
}

static void paused_body_holds_back_its_caller(void **state)
{
    size_t size_bytes = 64 * MIB;
    auto_free char *body = memory_new(size_bytes);
    struct caller *caller =
        caller_new(*state, "PUT /hold HTTP/1.1\r\nContent-Length: 67108864\r\n\r\nx");
    struct upload upload = {.pauses = true};
    struct http_request *request = stream_held(*state, &upload);
    wait_until(*state, upload.size_bytes == 1);

    size_t sent_bytes = 1;
    for (ssize_t count; (count = send(caller->fd, body, MIB, 0)) > 0; fixture_turn(*state))
        sent_bytes += (size_t)count;
    assert_true(sent_bytes < size_bytes);
    assert_int_equal(upload.size_bytes, 1);

    upload.pauses = false;
    http_resume_body(request);
    caller_send_bytes(caller, body, size_bytes - sent_bytes);
    wait_until(*state, upload.end_count == 1);
    assert_int_equal(upload.result, HTTP_BODY_COMPLETE);
    assert_int_equal(upload.size_bytes, size_bytes);
    http_abort(request);
}

static void paused_body_neither_ends_nor_stalls(void **state)
{
    caller_new(*state, "PUT /hold HTTP/1.1\r\nContent-Length: 1\r\n\r\nx");
    struct upload upload = {.pauses = true};
    struct http_request *request = stream_held(*state, &upload);
    wait_until(*state, upload.size_bytes == 1 && fixture_count_timers(*state) == 0);
    let_server_run(*state);
    assert_int_equal(upload.end_count, 0);

    http_resume_body(request);
    wait_until(*state, upload.end_count == 1);
    assert_int_equal(upload.result, HTTP_BODY_COMPLETE);
    http_abort(request);
}

static void hangup_breaks_a_paused_body_and_is_told_once(void **state)
{
    struct fixture *fixture = *state;
    auto_free char *input =
        string_format("PUT /hold HTTP/1.1\r\nContent-Length: 999999\r\n\r\n%070000d", 0);
    struct caller *caller = caller_new(fixture, "");
    caller_send(caller, input);
    struct upload upload = {0};
    struct http_request *request = stream_held(fixture, &upload);
    http_pause_body(request);
    fd_close(&caller->fd);

    wait_until(fixture, upload.end_count == 1);
    let_server_run(fixture);
    assert_int_equal(upload.result, HTTP_BODY_BROKEN);
    assert_int_equal(upload.end_count + fixture->hangup_count, 1);
    http_abort(request);
}

static void trickling_body_counts_as_stalled(void **state)
{
    fixture_serve(*state, (struct http_options){.idle_timeout_ms = 20}, "127.0.0.1:0");
    struct caller *caller =
        caller_new(*state, "PUT /hold HTTP/1.1\r\nContent-Length: 999999\r\n\r\n");
    struct upload upload = {0};
    struct http_request *request = stream_held(*state, &upload);
    for (int sent = 0; upload.end_count == 0; sent++) {
        int64_t next_ms = clock_monotonic_ms() + 2;
        assert_true(sent < 1000);
        send(caller->fd, "x", 1, MSG_NOSIGNAL);
        wait_until(*state, clock_monotonic_ms() >= next_ms);
    }
    assert_int_equal(upload.result, HTTP_BODY_BROKEN);
    http_abort(request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(body_at_the_limit_is_read_and_one_above_is_not),
        fixture_test(continue_is_sent_only_for_a_body_that_is_wanted),
        fixture_test(broken_body_still_gets_its_reply),
        fixture_test(early_reply_reaches_a_caller_that_first_sends_everything),
        fixture_test(lingering_ends_however_much_is_sent),
        fixture_test(paused_body_holds_back_its_caller),
        fixture_test(paused_body_neither_ends_nor_stalls),
        fixture_test(hangup_breaks_a_paused_body_and_is_told_once),
        fixture_test(trickling_body_counts_as_stalled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
