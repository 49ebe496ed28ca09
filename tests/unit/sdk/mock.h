/* A keeper that the test plays by hand, and the SDK that talks to it. Both run on the test's
 * thread, so an SDK that blocked would hang the test. */
#pragma once

#include "base/buffer.h"
#include "lodge.h"

/* The keeper's end of a connection. */
struct line {
    int fd;
    struct buffer received;
};

struct mock {
    struct lodge *lodge;
    int listener_fd;
    struct line watch;
    struct line calls;
    struct buffer request;
    struct buffer events; /* a line each */
    struct buffer config; /* of the last room added */
};

/* Starts with both connections open, and the first watch and ping taken; the ping is answered. */
int mock_set_up(void **state);
int mock_tear_down(void **state);

void mock_poll(struct mock *mock);
/* Takes the SDK's next connection in place of this one. */
void mock_accept(struct mock *mock, struct line *line);
/* The next request, as "METHOD PATH BODY". */
const char *mock_take(struct mock *mock, struct line *line);
/* The same on `calls`, answering any pings on the way. */
const char *mock_take_call(struct mock *mock);
/* Sends text in pieces of at most that size, with a poll after each. */
void mock_send(struct mock *mock, struct line *line, const char *text, size_t piece_bytes);
void mock_reply(struct mock *mock, struct line *line, int status, const char *body,
                size_t piece_bytes);
/* Waits for these events, and no others, and forgets them. */
void mock_expect(struct mock *mock, const char *events);
