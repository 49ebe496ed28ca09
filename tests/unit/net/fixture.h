/* A real server on loopback, and raw callers, all driven from the test's one thread. */
#pragma once

#include "unit/test.h"

#include "base/clock.h"
#include "base/text.h"
#include "net/http_server.h"

enum {
    PATIENCE_MS = 30 * SECOND_MS,
    MAX_CALLERS = 80,
    FIXTURE_MAX_BODY_BYTES = 1000,
};

struct caller {
    struct fixture *fixture;
    int fd;
    struct buffer received;
    struct buffer reply; /* the last one taken */
    bool is_deaf;        /* reads nothing while this is set */
    bool has_ended;
    bool was_reset;
};

struct fixture {
    uv_loop_t loop;
    struct http_server *server;
    struct caller callers[MAX_CALLERS];
    size_t caller_count;
    char folder[sizeof("/tmp/lodge-net-XXXXXX")];

    /* The server's routes: /hold leaves the request in `held`, /echo answers with the body, and
     * any other answers with its path. */
    struct http_request *held;
    size_t hangup_count;
};

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Replaces the server. Without a handler in `options` it has the routes above. */
void fixture_serve(struct fixture *fixture, struct http_options options, const char *address);
/* Runs the loop once, and lets every caller read. */
void fixture_turn(struct fixture *fixture);
/* Waits for a request to /hold, and takes it. */
struct http_request *fixture_take_held(struct fixture *fixture);
size_t fixture_count_timers(struct fixture *fixture);

#define wait_until(fixture, condition)                                            \
    for (int64_t limit_ms_ = clock_monotonic_ms() + PATIENCE_MS; !(condition);) { \
        if (clock_monotonic_ms() > limit_ms_)                                     \
            fail_msg("gave up waiting until %s", #condition);                     \
        fixture_turn(fixture);                                                    \
    }

/* Takes the socket. */
struct caller *caller_adopt(struct fixture *fixture, int fd);
/* Connects to the server, and sends `text`. */
struct caller *caller_new(struct fixture *fixture, const char *text);
void caller_send(struct caller *caller, const char *text);
void caller_send_bytes(struct caller *caller, const void *bytes, size_t length);
/* Waits for the next reply, framed by Content-Length if at all, and returns all of it. */
const char *caller_take_reply(struct caller *caller);
/* The same, but checks the status and returns the body. */
const char *caller_take_body(struct caller *caller, int status);
bool caller_has(const struct caller *caller, const char *text);
