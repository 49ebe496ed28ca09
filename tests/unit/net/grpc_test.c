/* The server meets nghttp2's client here, and a real gRPC library in tests/e2e/agones.test.js. */
#include <nghttp2/nghttp2.h>

#include "base/units.h"
#include "net/grpc/grpc_framing.h"
#include "net/grpc/grpc_server.h"
#include "net/grpc/wrappers.pb-c.h"
#include "unit/net/fixture.h"

#define TEXT(bytes) bytes, sizeof(bytes) - 1
#define HELLO "\0\0\0\0\7\12\5hello"
#define FIELD(name, value)                                                 \
    {                                                                      \
        (uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value) \
    }

enum {
    MAX_MESSAGE_BYTES = 1000,
    MAX_HELD_BYTES = 300 * 1000,
};

struct bench {
    struct fixture *fixture;
    struct grpc_server *server;
    struct grpc_call *held;
    int64_t heard_count;
    size_t cancel_count;

    struct caller *caller;
    nghttp2_session *client;
    const char *unsent;
    size_t unsent_bytes;
    struct buffer headers; /* of the last call, and its trailers */
    struct buffer replies;
    bool is_closed;
};

static void count_cancel(struct grpc_call *call, void *context)
{
    ((struct bench *)context)->cancel_count++;
}

static void on_request(struct grpc_call *call, const ProtobufCMessage *message, void *context)
{
    struct bench *bench = context;
    if (text_equal(grpc_path(call), "/echo")) {
        grpc_reply(call, message);
        return;
    }
    bench->held = call;
    grpc_on_cancel(call, count_cancel, bench);
}

static void on_message(struct grpc_call *call, const ProtobufCMessage *message, void *context)
{
    ((struct bench *)context)->heard_count++;
}

static void on_end(struct grpc_call *call, void *context)
{
    grpc_finish(call, GRPC_OK, NULL);
}

static void on_call(struct grpc_call *call, void *context)
{
    if (text_equal(grpc_path(call), "/count"))
        grpc_read_stream(call, &lodge__string_value__descriptor, on_message, on_end, context);
    else
        grpc_read_request(call, &lodge__string_value__descriptor, on_request, context);
}

static void on_http(struct http_request *request, void *context)
{
    http_reply(request, 200, "text/plain", TEXT("old"));
}

static void on_http2(struct stream *stream, const struct peer *peer, void *context)
{
    grpc_server_take(((struct bench *)context)->server, stream);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *context)
{
    buffer_format(&((struct bench *)context)->headers, "%s: %s\n", name, value);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *context)
{
    buffer_append(&((struct bench *)context)->replies, bytes, length);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    ((struct bench *)context)->is_closed = true;
    return 0;
}

static ssize_t read_unsent(nghttp2_session *session, int32_t id, uint8_t *space, size_t space_bytes,
                           uint32_t *flags, nghttp2_data_source *source, void *context)
{
    struct bench *bench = context;
    size_t length = MIN(space_bytes, bench->unsent_bytes);
    memcpy(space, bench->unsent, length);
    bench->unsent += length;
    bench->unsent_bytes -= length;
    *flags = bench->unsent_bytes == 0 ? NGHTTP2_DATA_FLAG_EOF : 0;
    return (ssize_t)length;
}

static bool pump(struct bench *bench)
{
    auto_buffer struct buffer input = bench->caller->received;
    bench->caller->received = (struct buffer){0};
    nghttp2_session_mem_recv(bench->client, (const uint8_t *)buffer_text(&input), input.length);
    const uint8_t *bytes;
    for (ssize_t length; (length = nghttp2_session_mem_send(bench->client, &bytes)) > 0;)
        caller_send_bytes(bench->caller, bytes, (size_t)length);
    return true;
}

#define talk_until(bench, condition) wait_until((bench)->fixture, pump(bench) && (condition))

static int32_t start_call(struct bench *bench, const char *path, const char *bytes, size_t length)
{
    const nghttp2_nv fields[] = {FIELD(":method", "POST"), FIELD(":scheme", "http"),
                                 FIELD(":authority", "lodge"), FIELD(":path", path),
                                 FIELD("content-type", "application/grpc")};
    buffer_fini(&bench->headers);
    buffer_fini(&bench->replies);
    bench->unsent = bytes;
    bench->unsent_bytes = length;
    bench->is_closed = false;
    return nghttp2_submit_request(bench->client, NULL, fields, ARRAY_LENGTH(fields),
                                  &(nghttp2_data_provider){.read_callback = read_unsent}, NULL);
}

static const char *await_end(struct bench *bench)
{
    talk_until(bench, bench->is_closed);
    return buffer_text(&bench->headers);
}

static const char *ask(struct bench *bench, const char *path, const char *bytes, size_t length)
{
    start_call(bench, path, bytes, length);
    return await_end(bench);
}

static int32_t hold(struct bench *bench)
{
    int32_t id = start_call(bench, "/hold", TEXT(HELLO));
    talk_until(bench, bench->held != NULL);
    return id;
}

static int set_up(void **state)
{
    fixture_set_up(state);
    struct bench *bench = memory_new(sizeof(*bench));
    bench->fixture = *state;
    *state = bench;
    bench->server = grpc_server_new(&(struct grpc_options){on_call, bench, 1, MAX_MESSAGE_BYTES,
                                                           .max_held_bytes = MAX_HELD_BYTES});
    fixture_serve(bench->fixture, (struct http_options){on_http, bench, .on_http2 = on_http2},
                  "127.0.0.1:0");
    bench->caller = caller_new(bench->fixture, "");

    nghttp2_session_callbacks *callbacks;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session_client_new(&bench->client, callbacks, bench);
    nghttp2_session_callbacks_del(callbacks);
    return nghttp2_submit_settings(bench->client, NGHTTP2_FLAG_NONE, NULL, 0);
}

static int tear_down(void **state)
{
    auto_free struct bench *bench = *state;
    nghttp2_session_del(bench->client);
    buffer_fini(&bench->headers);
    buffer_fini(&bench->replies);
    grpc_server_close(bench->server);
    *state = bench->fixture;
    return fixture_tear_down(state);
}

static void one_port_serves_both_protocols(void **state)
{
    struct bench *bench = *state;
    assert_contains(ask(bench, "/echo", TEXT(HELLO)), "grpc-status: 0\n");
    assert_int_equal(bench->replies.length, sizeof(HELLO) - 1);
    assert_memory_equal(bench->replies.data, HELLO, bench->replies.length);

    struct caller *old = caller_new(bench->fixture, "P");
    fixture_turn(bench->fixture);
    fixture_turn(bench->fixture);
    caller_send(old, "UT / HTTP/1.1\r\nHost: lodge\r\n\r\n");
    assert_string_equal(caller_take_body(old, 200), "old");
}

static void credit_is_renewed_for_a_long_stream_of_requests(void **state)
{
    struct bench *bench = *state;
    size_t count = NGHTTP2_INITIAL_WINDOW_SIZE;
    auto_free char *empty_messages = memory_new(count * GRPC_PREFIX_BYTES);
    assert_contains(ask(bench, "/count", empty_messages, count * GRPC_PREFIX_BYTES),
                    "grpc-status: 0\n");
    assert_int_equal(bench->heard_count, count);
}

static void late_replies_all_come_before_the_status(void **state)
{
    struct bench *bench = *state;
    Lodge__StringValue reply = LODGE__STRING_VALUE__INIT;
    reply.value = "hello";
    hold(bench);
    for (int i = 0; i < 20000; i++)
        grpc_send(bench->held, &reply.base, NULL, NULL);
    grpc_finish(bench->held, GRPC_ABORTED, "100% über\n");
    assert_contains(await_end(bench), "grpc-status: 10\ngrpc-message: 100%25 %C3%BCber%0A\n");
    assert_int_equal(bench->replies.length, 20000 * (sizeof(HELLO) - 1));
}

static void calls_share_one_limit_and_give_back_what_they_held(void **state)
{
    struct bench *bench = *state;
    auto_free char *text = memory_new(MAX_HELD_BYTES);
    memset(text, 'x', MAX_HELD_BYTES * 2 / 3);
    Lodge__StringValue large = LODGE__STRING_VALUE__INIT;
    large.value = text;
    hold(bench);
    struct grpc_call *first = take_pointer(&bench->held);
    hold(bench);
    grpc_reply(first, &large.base);
    grpc_reply(take_pointer(&bench->held), &large.base);
    talk_until(bench, strstr(buffer_text(&bench->headers), "grpc-status: 0\n") != NULL);
    assert_contains(buffer_text(&bench->headers), "8\ngrpc-message: unfinished calls may hold");

    hold(bench);
    grpc_reply(bench->held, &large.base);
    assert_contains(await_end(bench), "grpc-status: 0\n");
}

static void bad_requests_are_refused_and_the_connection_goes_on(void **state)
{
    struct bench *bench = *state;
    assert_contains(ask(bench, "/echo", TEXT("\0\0\0\3\351")), "8\ngrpc-message: a message may");
    assert_contains(ask(bench, "/echo", TEXT("\1\0\0\0\0")), "compressed");
    assert_contains(ask(bench, "/echo", TEXT("\0\0\0\0\2\12")), "ends within a message");
    assert_contains(ask(bench, "/echo", TEXT("\0\0\0\0\2\12\5")), "not well-formed");
    assert_contains(ask(bench, "/echo", TEXT("\0\0\0\0\3\12\1\0")), "`value` must be UTF-8");
    assert_contains(ask(bench, "/count", TEXT("\0\0\0\0\3\12\1\377")), "`value` must be UTF-8");
    assert_contains(ask(bench, "/echo", TEXT(HELLO HELLO)), "not more");
    assert_contains(ask(bench, "/echo", TEXT("")), "not none");
    assert_contains(ask(bench, "/echo", TEXT(HELLO)), "grpc-status: 0\n");
}

static void a_cancelled_call_stays_valid_until_it_is_finished(void **state)
{
    struct bench *bench = *state;
    nghttp2_submit_rst_stream(bench->client, NGHTTP2_FLAG_NONE, hold(bench), NGHTTP2_CANCEL);
    talk_until(bench, bench->cancel_count == 1);
    nghttp2_session_terminate_session(bench->client, NGHTTP2_NO_ERROR);
    pump(bench);
    wait_until(bench->fixture, bench->caller->has_ended);
    assert_false(stream_state(grpc_stream(bench->held))->is_encrypted);
    grpc_reply(bench->held, &((Lodge__StringValue)LODGE__STRING_VALUE__INIT).base);
    assert_int_equal(bench->cancel_count, 1);
}

static void only_an_idle_connection_makes_way(void **state)
{
    struct bench *bench = *state;
    hold(bench);
    struct caller *second = caller_new(bench->fixture, NGHTTP2_CLIENT_MAGIC);
    wait_until(bench->fixture, second->has_ended);
    grpc_finish(bench->held, GRPC_OK, NULL);
    assert_contains(await_end(bench), "grpc-status: 0\n");

    caller_new(bench->fixture, NGHTTP2_CLIENT_MAGIC);
    wait_until(bench->fixture, bench->caller->has_ended);
}

static void a_connection_has_up_to_128_calls(void **state)
{
    struct bench *bench = *state;
    struct grpc_call *calls[128];
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
        hold(bench);
        calls[i] = take_pointer(&bench->held);
    }
    /* Clients keep to it, and nghttp2 holds them to it. */
    assert_int_equal(
        nghttp2_session_get_remote_settings(bench->client, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS),
        ARRAY_LENGTH(calls));
    for (size_t i = 0; i < ARRAY_LENGTH(calls); i++)
        grpc_finish(calls[i], GRPC_OK, NULL);
}

static const char *ask_with_metadata(struct bench *bench, size_t size_bytes)
{
    static const char usual[] = ":method POST :scheme http :authority lodge :path /count "
                                "content-type application/grpc ";
    auto_free char *value = string_format("%0*d", (int)(size_bytes - strlen(usual) - 3), 0);
    const nghttp2_nv fields[] = {
        FIELD(":method", "POST"),
        FIELD(":scheme", "http"),
        FIELD(":authority", "lodge"),
        FIELD(":path", "/count"),
        FIELD("content-type", "application/grpc"),
        FIELD("a", value),
    };
    buffer_fini(&bench->headers);
    bench->is_closed = false;
    nghttp2_submit_request(bench->client, NULL, fields, ARRAY_LENGTH(fields), NULL, NULL);
    return await_end(bench);
}

/* Each name and each value counts one byte more. */
static void metadata_holds_up_to_32_kibibytes(void **state)
{
    assert_contains(ask_with_metadata(*state, 32 * KIB), "grpc-status: 0\n");
    assert_contains(ask_with_metadata(*state, 32 * KIB + 1), "8\ngrpc-message: a call's metadata");
}

static const char *reply_after_request(struct bench *bench, size_t held_bytes)
{
    /* Beside the text: the call's metadata, and the reply's prefix, tag and length. */
    static const char metadata[] = ":method POST :scheme http :authority lodge :path /hold "
                                   "content-type application/grpc ";
    size_t length = held_bytes - strlen(metadata) - GRPC_PREFIX_BYTES - 4;
    auto_free char *text = string_format("%0*d", (int)length, 0);
    Lodge__StringValue reply = LODGE__STRING_VALUE__INIT;
    reply.value = text;
    hold(bench);
    grpc_reply(take_pointer(&bench->held), &reply.base);
    return await_end(bench);
}

static void calls_hold_up_to_the_very_limit(void **state)
{
    assert_contains(reply_after_request(*state, MAX_HELD_BYTES), "grpc-status: 0\n");
    assert_contains(reply_after_request(*state, MAX_HELD_BYTES + 1), "grpc-status: 8\n");
}

static const char *reply_at_once(struct bench *bench, size_t size_bytes)
{
    /* Beside the text: its tag and length. */
    auto_free char *text = memory_new(size_bytes);
    memset(text, 'x', size_bytes - 5);
    Lodge__StringValue reply = LODGE__STRING_VALUE__INIT;
    reply.value = text;
    hold(bench);
    grpc_reply(take_pointer(&bench->held), &reply.base);
    return await_end(bench);
}

static void a_call_has_up_to_16_mebibytes_of_unread_replies(void **state)
{
    struct bench *bench = *state;
    grpc_server_close(bench->server);
    bench->server = grpc_server_new(&(struct grpc_options){on_call, bench, 1, MAX_MESSAGE_BYTES});
    assert_contains(reply_at_once(bench, 16 * MIB), "grpc-status: 0\n");
    assert_contains(reply_at_once(bench, 16 * MIB + 1), "8\ngrpc-message: too many replies");
}

static void messages_are_the_same_however_they_are_cut(void **state)
{
    static const uint8_t wire[] = HELLO "\0\0\0\0\0" HELLO;
    for (size_t piece = 1; piece < sizeof(wire); piece++) {
        struct grpc_deframer deframer = {.max_message_bytes = 7};
        auto_buffer struct buffer seen = {0};
        for (size_t at = 0; at < sizeof(wire) - 1;) {
            struct error err;
            struct grpc_frame_step step =
                grpc_deframer_next(&deframer, wire + at, MIN(piece, sizeof(wire) - 1 - at), &err);
            auto_buffer struct buffer message = step.message;
            assert_int_not_equal(step.event, GRPC_FRAME_REFUSED);
            if (step.event == GRPC_FRAME_MESSAGE)
                buffer_format(&seen, "[%s]", buffer_text(&message));
            at += step.used_bytes;
        }
        assert_string_equal(buffer_text(&seen), "[\12\5hello][][\12\5hello]");
    }
}

#define bench_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        bench_test(one_port_serves_both_protocols),
        bench_test(credit_is_renewed_for_a_long_stream_of_requests),
        bench_test(late_replies_all_come_before_the_status),
        bench_test(calls_share_one_limit_and_give_back_what_they_held),
        bench_test(bad_requests_are_refused_and_the_connection_goes_on),
        bench_test(a_cancelled_call_stays_valid_until_it_is_finished),
        bench_test(only_an_idle_connection_makes_way),
        bench_test(a_connection_has_up_to_128_calls),
        bench_test(metadata_holds_up_to_32_kibibytes),
        bench_test(calls_hold_up_to_the_very_limit),
        bench_test(a_call_has_up_to_16_mebibytes_of_unread_replies),
        cmocka_unit_test(messages_are_the_same_however_they_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
