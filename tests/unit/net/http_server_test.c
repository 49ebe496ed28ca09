#include "unit/net/fixture.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

#include "base/file.h"

#define GET "GET / HTTP/1.1\r\n\r\n"
#define HOLD "GET /hold HTTP/1.1\r\n\r\n"

static void silent_and_slow_heads_time_out(void **state)
{
    struct http_options options = {.head_timeout_ms = 20, .idle_timeout_ms = HOUR_MS};
    fixture_serve(*state, options, "127.0.0.1:0");
    struct caller *silent = caller_new(*state, "");
    struct caller *slow = caller_new(*state, "GET / HTTP/1.1\r\nA: ");
    wait_until(*state, silent->has_ended && slow->has_ended);
    assert_int_equal(slow->received.length, 0);
}

static void idle_connection_times_out_but_a_held_request_does_not(void **state)
{
    fixture_serve(*state, (struct http_options){.idle_timeout_ms = 20}, "127.0.0.1:0");
    struct caller *waiting = caller_new(*state, HOLD);
    struct http_request *request = fixture_take_held(*state);
    struct caller *idle = caller_new(*state, GET);
    caller_take_body(idle, 200);
    wait_until(*state, idle->has_ended && fixture_count_timers(*state) == 0);

    http_reply(request, 201, NULL, NULL, 0);
    caller_take_body(waiting, 201);
}

static void full_server_evicts_the_oldest_connection_without_a_request(void **state)
{
    struct fixture *fixture = *state;
    fixture_serve(fixture, (struct http_options){.max_connections = 3}, "127.0.0.1:0");
    struct caller *waiting = caller_new(fixture, HOLD);
    struct http_request *request = fixture_take_held(fixture);
    struct caller *older = caller_new(fixture, "GET /slo");
    struct caller *newer = caller_new(fixture, GET);
    caller_take_body(newer, 200);

    caller_take_body(caller_new(fixture, GET), 200);
    wait_until(fixture, older->has_ended);
    caller_send(newer, GET);
    caller_take_body(newer, 200);
    http_reply(request, 201, NULL, NULL, 0);
    caller_take_body(waiting, 201);
}

static void callers_wait_their_turn_while_every_connection_is_in_use(void **state)
{
    struct fixture *fixture = *state;
    fixture_serve(fixture, (struct http_options){.max_connections = 1}, "127.0.0.1:0");
    caller_new(fixture, HOLD);
    struct http_request *request = fixture_take_held(fixture);
    struct caller *second = caller_new(fixture, GET);
    struct caller *third = caller_new(fixture, GET);
    for (int i = 0; i < 20; i++)
        fixture_turn(fixture);
    assert_int_equal(second->received.length, 0);

    http_reply(request, 200, NULL, NULL, 0);
    caller_take_body(second, 200);
    caller_take_body(third, 200);
}

static void idle_crowd_leaves_descriptors_and_room_for_a_real_caller(void **state)
{
    struct fixture *fixture = *state;
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){128, usual.rlim_max});
    fixture_serve(fixture, (struct http_options){.head_timeout_ms = HOUR_MS}, "127.0.0.1:0");

    /* Both ends are in this process, so accepting them all would take 140 descriptors. */
    for (int i = 0; i < 70; i++)
        caller_new(fixture, "");
    caller_take_body(caller_new(fixture, GET), 200);
    auto_close int spare_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_true(spare_fd >= 0);
}

static void sockets_are_close_on_exec_and_send_without_delay(void **state)
{
    caller_take_body(caller_new(*state, GET), 200);
    size_t socket_count = 0;
    for (int fd = STDERR_FILENO + 1; fd < 100; fd++) {
        int is_immediate;
        if (getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &is_immediate, &(socklen_t){sizeof(int)}) < 0)
            continue;
        socket_count++;
        assert_true(is_immediate);
        assert_true(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    }
    assert_int_equal(socket_count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(silent_and_slow_heads_time_out),
        fixture_test(idle_connection_times_out_but_a_held_request_does_not),
        fixture_test(full_server_evicts_the_oldest_connection_without_a_request),
        fixture_test(callers_wait_their_turn_while_every_connection_is_in_use),
        fixture_test(idle_crowd_leaves_descriptors_and_room_for_a_real_caller),
        fixture_test(sockets_are_close_on_exec_and_send_without_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
