/* A loop on which time stands still until the test moves it, so that a timeout is tried to the
 * millisecond and a rate to the packet, however busy the machine is. A program that links this has
 * no other clock. */
#pragma once

#include <uv.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "net/socket.h"
#include "unit/test.h"

extern struct stage {
    uv_loop_t loop;
    size_t descriptor_limit; /* what Lodge is told that it is */
    struct buffer kept_fds;
} stage;

/* Each test begins as a second does. */
int stage_set_up(void **state);
/* Fails unless the test has closed all that it put on the loop. */
int stage_tear_down(void **state);

/* Runs the loop until it has nothing to do. All that was sent on a Unix socket has then been heard,
 * but TCP and UDP may be late, and need stage_until. */
void stage_settle(void);
void stage_pass(int64_t span_ms);

int64_t stage_real_ms(void);
/* Gives late packets a moment. Fails the test if it has been waiting for long. */
void stage_wait(int64_t since_real_ms, const char *condition);

#define stage_until(condition)                                               \
    for (int64_t since_ms_ = stage_real_ms(); stage_settle(), !(condition);) \
    stage_wait(since_ms_, #condition)

#define assert_comes_after(span_ms, condition) \
    do {                                       \
        stage_pass((int64_t)(span_ms)-1);      \
        assert_false(condition);               \
        stage_pass(1);                         \
        stage_until(condition);                \
    } while (0)

/* The sockets below are closed with the stage. */

int stage_keep(int fd);
/* Two joined Unix sockets. Returns the test's; `far_fd` is for Lodge to take. */
int stage_pair(int *far_fd);
/* Skips the test if the process may not have that many. */
void stage_need_descriptors(size_t count);

/* Hosts are numbered from 0, which is 127.0.0.1. Each has a /24 of its own. */
union address stage_address(size_t host, uint16_t port);
int stage_listen(void);
int stage_accept(int listener_fd);
/* From that host, to a port of host 0. `type` is SOCK_STREAM or SOCK_DGRAM. */
int stage_connect(int type, size_t host, uint16_t port);

void stage_send(int fd, const void *bytes, size_t length);
void stage_say(int fd, const char *text);
/* Returns once Lodge has read it from `far_fd`, whether it then answers or not. */
void stage_send_datagram(int fd, int far_fd, const void *bytes, size_t length);
/* Waits for input, and returns what one read gives. It lasts until the next call. */
const char *stage_hear(int fd);

bool is_readable(int fd);
/* The other side sends no more. */
bool has_ended(int fd);
/* Nor does it read. Only a Unix socket can tell. */
bool is_closed(int fd);
