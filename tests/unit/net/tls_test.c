/* The server over TLS, called through a stream with a client's cipher. tests/e2e/tls.test.js has
 * the independent peer, and all that is about trust. */
#include "unit/net/fixture.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/units.h"
#include "net/socket.h"
#include "net/stream.h"
#include "net/tls/tls_client.h"
#include "net/tls/tls_server.h"

enum {
    LARGE_BYTES = 48 * MIB,
    PIECE_BYTES = 100 * 1000,
};

struct pair {
    struct fixture *fixture;
    struct tls_server *server;
    struct tls_client *client;
    struct stream *stream;
    struct buffer received;
    bool is_deaf;

    struct http_request *request;
    bool has_hung_up;
    bool has_body_ended;
    size_t moved_bytes; /* of a body, either way */
};

static void on_hangup(struct http_request *request, void *context)
{
    struct pair *pair = context;
    pair->has_hung_up = true;
}

static void on_request(struct http_request *request, void *context)
{
    struct pair *pair = context;
    pair->request = request;
    http_on_hangup(request, on_hangup, pair);
}

static struct cipher *open_cipher(void *context)
{
    const struct pair *pair = context;
    return tls_server_open(pair->server);
}

static void on_change(void *context)
{
    struct pair *pair = context;
    const struct stream_state *state = stream_state(pair->stream);
    if (pair->is_deaf)
        return;
    buffer_append(&pair->received, state->input, state->input_length);
    stream_consume(pair->stream, state->input_length);
}

static void serve(struct pair *pair, int64_t head_timeout_ms)
{
    struct http_options options = {.handler = on_request,
                                   .open_cipher = open_cipher,
                                   .context = pair,
                                   .head_timeout_ms = head_timeout_ms};
    fixture_serve(pair->fixture, options, "127.0.0.1:0");
}

static int set_up(void **state)
{
    struct pair *pair = memory_new(sizeof(*pair));
    fixture_set_up((void **)&pair->fixture);
    auto_close int dir_fd = open(pair->fixture->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct error err;
    pair->server = tls_server_new(&(struct tls_server_options){dir_fd, "key"}, &err);
    assert_non_null(pair->server);
    pair->client = tls_client_new(tls_server_pin(pair->server));
    serve(pair, 0);
    *state = pair;
    return 0;
}

static int tear_down(void **state)
{
    auto_free struct pair *pair = *state;
    if (pair->stream != NULL)
        stream_close(pair->stream);
    int status = fixture_tear_down((void **)&pair->fixture);
    tls_client_free(pair->client);
    tls_server_free(pair->server);
    buffer_fini(&pair->received);
    return status;
}

static void call(struct pair *pair, const char *head)
{
    struct endpoint endpoint = {"127.0.0.1", http_server_port(pair->fixture->server)};
    struct addresses addresses;
    addresses_from_endpoint(&addresses, &endpoint);
    pair->stream = stream_new(&pair->fixture->loop, socket_connect(&addresses.items[0]),
                              (struct stream_owner){.on_change = on_change, .context = pair});
    stream_encrypt(pair->stream, tls_client_open(pair->client, &endpoint));
    stream_send(pair->stream, &(struct iovec){(char *)head, strlen(head)}, 1);
    wait_until(pair->fixture, pair->request != NULL);
    assert_true(http_is_encrypted(pair->request));
}

static void fill(char *bytes, size_t offset, size_t length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)('a' + (offset + i) % 23);
}

static void assert_filled(const char *bytes, size_t offset, size_t length)
{
    auto_free char *expected = memory_new(length + 1);
    fill(expected, offset, length);
    assert_true(memcmp(bytes, expected, length) == 0);
}

static void wait_for_standstill(struct pair *pair)
{
    const struct stream_state *state = stream_state(pair->stream);
    for (uint64_t before = 0; before != state->sent_bytes + pair->moved_bytes;) {
        before = state->sent_bytes + pair->moved_bytes;
        for (int i = 0; i < 50; i++)
            fixture_turn(pair->fixture);
    }
}

static void write_piece(struct http_request *request, void *context)
{
    struct pair *pair = context;
    size_t length = MIN(PIECE_BYTES, LARGE_BYTES - pair->moved_bytes);
    if (length == 0) {
        http_reply_end(request);
        return;
    }
    auto_free char *piece = memory_new(length);
    fill(piece, pair->moved_bytes, length);
    pair->moved_bytes += length;
    http_reply_write(request, piece, length, write_piece, pair);
}

static void large_reply_waits_for_its_reader_and_arrives_whole(void **state)
{
    struct pair *pair = *state;
    pair->is_deaf = true;
    call(pair, "GET / HTTP/1.0\r\n\r\n");
    http_reply_begin(pair->request, 200, "text/plain");
    write_piece(pair->request, pair);
    wait_for_standstill(pair);
    assert_true(pair->moved_bytes < LARGE_BYTES);

    pair->is_deaf = false;
    stream_wake(pair->stream);
    wait_until(pair->fixture, stream_state(pair->stream)->input_has_ended);
    const char *body = strstr(pair->received.data, "\r\n\r\n") + strlen("\r\n\r\n");
    assert_int_equal(strlen(body), LARGE_BYTES);
    assert_filled(body, 0, LARGE_BYTES);
}

static void on_data(struct http_request *request, const char *bytes, size_t length, void *context)
{
    struct pair *pair = context;
    assert_filled(bytes, pair->moved_bytes, length);
    pair->moved_bytes += length;
}

static void on_end(struct http_request *request, enum http_body_result result, void *context)
{
    struct pair *pair = context;
    assert_int_equal(result, HTTP_BODY_COMPLETE);
    pair->has_body_ended = true;
    http_reply(request, 204, NULL, NULL, 0);
}

static void large_body_waits_until_it_is_asked_for_and_arrives_whole(void **state)
{
    struct pair *pair = *state;
    auto_free char *head =
        string_format("PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n", LARGE_BYTES);
    call(pair, head);
    fill(stream_queue(pair->stream, LARGE_BYTES), 0, LARGE_BYTES);
    wait_for_standstill(pair);
    assert_true(stream_state(pair->stream)->queued_bytes > 0);

    http_stream_body(pair->request, &(struct http_body_reader){LARGE_BYTES, on_data, on_end, pair});
    wait_until(pair->fixture, pair->has_body_ended);
    assert_int_equal(pair->moved_bytes, LARGE_BYTES);
}

static void caller_that_goes_away_is_noticed(void **state)
{
    struct pair *pair = *state;
    for (int says_goodbye = 0; says_goodbye <= 1; says_goodbye++) {
        call(pair, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
        wait_for_standstill(pair);
        if (says_goodbye)
            stream_end(pair->stream);
        stream_close(take_pointer(&pair->stream));
        wait_until(pair->fixture, pair->has_hung_up);
        http_abort(take_pointer(&pair->request));
        pair->has_hung_up = false;
    }
}

static void caller_that_only_stops_sending_gets_its_reply(void **state)
{
    struct pair *pair = *state;
    call(pair, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
    stream_end(pair->stream);
    wait_until(pair->fixture, pair->received.length > 0);
    http_reply(pair->request, 200, "text/plain", "late", 4);
    wait_until(pair->fixture, stream_state(pair->stream)->input_has_ended);
    assert_true(text_starts_with(pair->received.data, "HTTP/1.1 200"));
    assert_true(text_ends_with(pair->received.data, "late"));
}

static void stalled_handshake_has_the_deadline_of_a_head(void **state)
{
    struct pair *pair = *state;
    serve(pair, 20);
    struct caller *caller = caller_new(pair->fixture, "\x16\x03\x01");
    wait_until(pair->fixture, caller->has_ended);
    assert_int_equal(caller->received.length, 0);
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        pair_test(large_reply_waits_for_its_reader_and_arrives_whole),
        pair_test(large_body_waits_until_it_is_asked_for_and_arrives_whole),
        pair_test(caller_that_goes_away_is_noticed),
        pair_test(caller_that_only_stops_sending_gets_its_reply),
        pair_test(stalled_handshake_has_the_deadline_of_a_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
