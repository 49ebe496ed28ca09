#include "unit/net/fixture.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/units.h"
#include "net/dialer.h"
#include "net/link.h"

#define HANDSHAKE                                                                     \
    "GET /hold HTTP/1.1\r\nConnection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n" \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"

/* What one end of a link has been told. */
struct end {
    struct link *link;
    struct dialer *dialer;
    struct buffer heard; /* each message, and a newline */
    size_t open_count;
    size_t down_count;
    int status;
    struct error why;
    bool closes_on_message;
};

static void end_fini(struct end *end)
{
    if (end->link != NULL)
        link_close(take_pointer(&end->link));
    if (end->dialer != NULL)
        dialer_close(take_pointer(&end->dialer));
    buffer_fini(&end->heard);
}
#define auto_end __attribute__((cleanup(end_fini)))

static bool has_heard(const struct end *end, const char *text)
{
    return text_equal(buffer_text(&end->heard), text);
}

static void on_open(void *context)
{
    ((struct end *)context)->open_count++;
}

static void on_message(const char *text, size_t length, void *context)
{
    struct end *end = context;
    assert_int_equal(strlen(text), length);
    buffer_append(&end->heard, text, length);
    buffer_append_char(&end->heard, '\n');
}

static void on_down(int status, const struct error *why, void *context)
{
    struct end *end = context;
    end->down_count++;
    end->status = status;
    end->why = *why;
}

static void on_link_message(struct link *link, const char *text, size_t length, void *context)
{
    struct end *end = context;
    on_message(text, length, end);
    if (end->closes_on_message)
        link_close(take_pointer(&end->link));
}

static void on_link_close(struct link *link, const struct error *why, void *context)
{
    ((struct end *)context)->link = NULL;
    on_down(0, why, context);
}

static void accept_held(struct fixture *fixture, struct end *end, int64_t heartbeat_ms)
{
    struct link_options options = {on_link_message, on_link_close, end, heartbeat_ms};
    end->link = link_accept(fixture_take_held(fixture), &options);
}

static void dial_with(struct fixture *fixture, struct end *end, struct dialer_options options)
{
    options.path = "/hold";
    options.max_pause_ms = 10;
    options.on_open = on_open;
    options.on_message = on_message;
    options.on_down = on_down;
    options.context = end;
    end->dialer = dialer_new(&fixture->loop, &options);
}

static void dial(struct fixture *fixture, struct end *end, const char *token)
{
    struct endpoint endpoint = {"localhost", http_server_port(fixture->server)};
    dial_with(fixture, end,
              (struct dialer_options){.endpoints = &endpoint, .endpoint_count = 1, .token = token});
}

static void link_up(struct fixture *fixture, struct end *server, struct end *client)
{
    dial(fixture, client, NULL);
    accept_held(fixture, server, 0);
    wait_until(fixture, client->open_count == 1);
}

static void speaks_the_examples_of_the_rfc(void **state)
{
    auto_end struct end server = {0};
    struct caller *caller =
        caller_new(*state, HANDSHAKE "\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
    accept_held(*state, &server, 0);
    assert_contains(caller_take_reply(caller), "Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
    wait_until(*state, has_heard(&server, "Hello\n"));

    caller_send(caller, "\x89\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58");
    wait_until(*state, caller_has(caller, "\x8a\x05Hello"));
    caller_send(caller, "\x88\x80\x01\x02\x03\x04");
    wait_until(*state, caller_has(caller, "\x88\x02\x03\xe8") && server.down_count == 1);
}

static void plain_request_is_no_handshake(void **state)
{
    struct end server = {0};
    struct caller *caller = caller_new(*state, "GET /hold HTTP/1.1\r\n\r\n");
    accept_held(*state, &server, 0);
    assert_null(server.link);
    assert_contains(caller_take_body(caller, 400), "only a WebSocket handshake");
}

static void bad_frame_closes_the_link_with_its_code(void **state)
{
    auto_end struct end server = {0};
    struct caller *caller = caller_new(*state, HANDSHAKE "\x81\x02hi");
    accept_held(*state, &server, 0);
    wait_until(*state, caller->has_ended);
    assert_true(caller_has(caller, "\x88\x02\x03\xea"));
    assert_contains(server.why.message, "masked");
}

static void messages_of_every_size_arrive_in_order_both_ways(void **state)
{
    static const int sizes[] = {0, 1, 125, 126, 65535, 65536, 8 * MIB, 3};

    auto_end struct end server = {0};
    auto_end struct end client = {0};
    auto_buffer struct buffer sent = {0};
    link_up(*state, &server, &client);
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        auto_free char *text = string_format("%.*d", sizes[i], sizes[i] % 10);
        link_send(server.link, text, strlen(text));
        assert_true(dialer_send(client.dialer, text, strlen(text)));
        buffer_format(&sent, "%s\n", text);
    }
    wait_until(*state, server.heard.length == sent.length && client.heard.length == sent.length);
    assert_true(has_heard(&server, sent.data) && has_heard(&client, sent.data));
}

static void quiet_link_without_heartbeat_sets_no_timer_and_outlives_its_server(void **state)
{
    struct fixture *fixture = *state;
    auto_end struct end server = {0};
    auto_end struct end client = {0};
    link_up(fixture, &server, &client);
    http_server_close(take_pointer(&fixture->server));
    wait_until(fixture, fixture_count_timers(fixture) == 0);
    link_send(server.link, "still here", 10);
    wait_until(fixture, has_heard(&client, "still here\n"));
}

static void silent_peer_is_pinged_and_then_dropped(void **state)
{
    auto_end struct end server = {0};
    struct caller *caller = caller_new(*state, HANDSHAKE);
    accept_held(*state, &server, 10);
    wait_until(*state, server.down_count == 1 && caller->has_ended);
    assert_true(caller_has(caller, "\x89"));
    assert_contains(server.why.message, "nothing arrived on the link for 30ms");
}

static void peer_that_answers_pings_is_kept(void **state)
{
    auto_end struct end server = {0};
    auto_end struct end client = {0};
    auto_end struct end silent = {0};
    dial(*state, &client, NULL);
    accept_held(*state, &server, 40);
    caller_new(*state, HANDSHAKE);
    accept_held(*state, &silent, 120);
    wait_until(*state, silent.down_count == 1);
    assert_int_equal(server.down_count + client.down_count, 0);
}

static void peer_that_does_not_read_is_cut_off(void **state)
{
    auto_end struct end server = {0};
    auto_free char *text = memory_new(LINK_MAX_MESSAGE_BYTES);
    caller_new(*state, HANDSHAKE)->is_deaf = true;
    accept_held(*state, &server, 0);
    for (int i = 0; i < LINK_MAX_QUEUED_BYTES / LINK_MAX_MESSAGE_BYTES; i++)
        link_send(server.link, text, LINK_MAX_MESSAGE_BYTES);
    assert_int_equal(server.down_count, 0);
    wait_until(*state, server.down_count == 1);
    assert_contains(server.why.message, "limit of 256 MiB");
}

static void closing_sends_what_is_queued_and_ends_callbacks(void **state)
{
    auto_end struct end server = {.closes_on_message = true};
    auto_end struct end client = {0};
    link_up(*state, &server, &client);
    auto_free char *text = string_format("%0*d", 8 * (int)MIB, 0);
    dialer_send(client.dialer, text, strlen(text));
    dialer_send(client.dialer, "unheard", 7);
    dialer_close(take_pointer(&client.dialer));

    wait_until(*state, server.link == NULL && fixture_count_timers(*state) == 0);
    assert_int_equal(server.heard.length, strlen(text) + 1);
    assert_int_equal(server.down_count + client.down_count, 0);
}

static void dialer_comes_back_after_a_close_and_after_a_redial(void **state)
{
    auto_end struct end server = {0};
    auto_end struct end client = {0};
    link_up(*state, &server, &client);
    link_send(server.link, "bye", 3);
    link_close(take_pointer(&server.link));
    wait_until(*state, client.down_count == 1);
    assert_true(has_heard(&client, "bye\n"));
    assert_false(dialer_send(client.dialer, "lost", 4));
    accept_held(*state, &server, 0);
    wait_until(*state, client.open_count == 2);

    dialer_redial(client.dialer);
    wait_until(*state, server.down_count == 1);
    accept_held(*state, &server, 0);
    wait_until(*state, client.open_count == 3);
    assert_int_equal(client.down_count, 1);
}

static void dialer_reports_a_refusal_in_the_servers_words(void **state)
{
    auto_end struct end client = {0};
    dial(*state, &client, "secret");
    struct http_request *request = fixture_take_held(*state);
    assert_string_equal(http_bearer_token(request), "secret");
    http_reply_error(request, 401, "unauthorized", "no such token");
    wait_until(*state, client.down_count == 1);
    assert_int_equal(client.status, 401);
    assert_string_equal(client.why.message, "no such token");
}

static void dialer_sends_no_token_that_would_add_a_header(void **state)
{
    auto_end struct end client = {0};
    dial(*state, &client, "secret\r\nX: y");
    wait_until(*state, client.down_count == 1);
    assert_contains(client.why.message, "line break");
}

/* Only getaddrinfo reads "127.1", and it asks no name server for it. */
static void dialer_tries_each_endpoint_and_looks_up_names(void **state)
{
    struct fixture *fixture = *state;
    auto_end struct end server = {0};
    auto_end struct end client = {0};
    uint16_t port = http_server_port(fixture->server);
    struct endpoint endpoints[] = {{"127.0.0.2", port}, {"127.1", port}};
    dial_with(fixture, &client,
              (struct dialer_options){.endpoints = endpoints, .endpoint_count = 2});
    accept_held(fixture, &server, 0);
    wait_until(fixture, client.open_count == 1);
    assert_int_equal(client.down_count, 1);
    assert_contains(client.why.message, "connect to 127.0.0.2:");
    assert_contains(client.why.message, "refused");
}

static void dialer_waits_for_a_unix_socket_to_appear(void **state)
{
    struct fixture *fixture = *state;
    auto_end struct end server = {0};
    auto_end struct end client = {0};
    auto_close int dir_fd = open(fixture->folder, O_PATH | O_CLOEXEC);
    dial_with(fixture, &client,
              (struct dialer_options){.socket_dir_fd = dir_fd, .socket_name = "s"});
    wait_until(fixture, client.down_count >= 3);

    struct error err;
    assert_true(http_server_listen_unix(fixture->server, dir_fd, "s", &err));
    accept_held(fixture, &server, 0);
    link_send(server.link, "welcome", 7);
    wait_until(fixture, has_heard(&client, "welcome\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(speaks_the_examples_of_the_rfc),
        fixture_test(plain_request_is_no_handshake),
        fixture_test(bad_frame_closes_the_link_with_its_code),
        fixture_test(messages_of_every_size_arrive_in_order_both_ways),
        fixture_test(quiet_link_without_heartbeat_sets_no_timer_and_outlives_its_server),
        fixture_test(silent_peer_is_pinged_and_then_dropped),
        fixture_test(peer_that_answers_pings_is_kept),
        fixture_test(peer_that_does_not_read_is_cut_off),
        fixture_test(closing_sends_what_is_queued_and_ends_callbacks),
        fixture_test(dialer_comes_back_after_a_close_and_after_a_redial),
        fixture_test(dialer_reports_a_refusal_in_the_servers_words),
        fixture_test(dialer_sends_no_token_that_would_add_a_header),
        fixture_test(dialer_tries_each_endpoint_and_looks_up_names),
        fixture_test(dialer_waits_for_a_unix_socket_to_appear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
