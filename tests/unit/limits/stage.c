#include "unit/limits/stage.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/units.h"

enum {
    PATIENCE_MS = 15 * SECOND_MS,
    NANOSECONDS_PER_MS = 1000 * 1000,
    USUAL_DESCRIPTOR_LIMIT = 65536,
};

struct stage stage;
static _Atomic int64_t now_ms = DAY_MS;

/* In place of the C library's, for libuv too. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
        return (int)syscall(SYS_clock_gettime, clock, time);
    int64_t at_ms = now_ms;
    *time = (struct timespec){at_ms / SECOND_MS, at_ms % SECOND_MS * NANOSECONDS_PER_MS};
    return 0;
}

/* The linker puts it in place of descriptor_limit. */
size_t told_descriptor_limit(void) __asm__("__wrap_descriptor_limit");

size_t told_descriptor_limit(void)
{
    return stage.descriptor_limit;
}

int64_t stage_real_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * SECOND_MS + time.tv_nsec / NANOSECONDS_PER_MS;
}

int stage_set_up(void **state)
{
    now_ms += SECOND_MS - now_ms % SECOND_MS;
    stage = (struct stage){.descriptor_limit = USUAL_DESCRIPTOR_LIMIT};
    return uv_loop_init(&stage.loop);
}

int stage_tear_down(void **state)
{
    for (size_t at = 0; at < stage.kept_fds.length; at += sizeof(int)) {
        int fd;
        memcpy(&fd, stage.kept_fds.data + at, sizeof(fd));
        close(fd);
    }
    buffer_fini(&stage.kept_fds);
    stage_until(!uv_loop_alive(&stage.loop));
    return uv_loop_close(&stage.loop);
}

static bool has_event(int fd, short events)
{
    return poll(&(struct pollfd){fd, events}, 1, 0) > 0;
}

void stage_settle(void)
{
    while (uv_run(&stage.loop, UV_RUN_NOWAIT) != 0 &&
           (uv_backend_timeout(&stage.loop) == 0 || is_readable(uv_backend_fd(&stage.loop))))
        continue;
}

void stage_pass(int64_t span_ms)
{
    stage_settle();
    now_ms += span_ms;
    stage_settle();
}

void stage_wait(int64_t since_real_ms, const char *condition)
{
    if (stage_real_ms() - since_real_ms > PATIENCE_MS)
        fail_msg("gave up waiting until %s", condition);
    poll(NULL, 0, 1);
}

int stage_keep(int fd)
{
    assert_return_code(fd, errno);
    buffer_append(&stage.kept_fds, &fd, sizeof(fd));
    return fd;
}

int stage_pair(int *far_fd)
{
    int fds[2];
    assert_return_code(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), errno);
    *far_fd = fds[1];
    return stage_keep(fds[0]);
}

void stage_need_descriptors(size_t count)
{
    struct rlimit limit;
    descriptor_limit_raise(count);
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur < count)
        skip();
}

union address stage_address(size_t host, uint16_t port)
{
    in_addr_t address = INADDR_LOOPBACK + ((in_addr_t)host << 8);
    return (union address){.ipv4 = {AF_INET, htons(port), {htonl(address)}}};
}

int stage_listen(void)
{
    union address address = stage_address(0, 0);
    return stage_keep(socket_listen(&address));
}

int stage_accept(int listener_fd)
{
    stage_until(is_readable(listener_fd));
    return stage_keep(socket_accept(listener_fd, &(struct peer){0}));
}

int stage_connect(int type, size_t host, uint16_t port)
{
    union address from = stage_address(host, 0);
    union address to = stage_address(0, port);
    int fd = stage_keep(socket(AF_INET, type, 0));
    assert_return_code(bind(fd, &from.any, sizeof(from.ipv4)), errno);
    assert_return_code(connect(fd, &to.any, sizeof(to.ipv4)), errno);
    return fd;
}

void stage_send(int fd, const void *bytes, size_t length)
{
    for (size_t sent = 0; sent < length; stage_settle()) {
        stage_until(has_event(fd, POLLOUT));
        ssize_t count =
            send(fd, (const char *)bytes + sent, length - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        assert_return_code(count, errno);
        sent += (size_t)count;
    }
}

void stage_say(int fd, const char *text)
{
    stage_send(fd, text, strlen(text));
}

void stage_send_datagram(int fd, int far_fd, const void *bytes, size_t length)
{
    assert_int_equal(send(fd, bytes, length, 0), length);
    assert_int_equal(poll(&(struct pollfd){far_fd, POLLIN}, 1, PATIENCE_MS), 1);
    stage_settle();
}

const char *stage_hear(int fd)
{
    static char text[64 * KIB];
    stage_until(is_readable(fd));
    ssize_t length = recv(fd, text, sizeof(text) - 1, 0);
    assert_true(length > 0);
    text[length] = '\0';
    return text;
}

bool is_readable(int fd)
{
    return has_event(fd, POLLIN);
}

bool has_ended(int fd)
{
    return has_event(fd, POLLRDHUP);
}

bool is_closed(int fd)
{
    return has_event(fd, 0);
}
