#include "game.h"

#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "net/socket.h"
#include "samples.h"

enum {
    PATIENCE_MS = 10 * SECOND_MS,
};

static union address loopback(uint16_t port)
{
    return (union address){.ipv4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}};
}

static void await_text(int fd, const char *start)
{
    char text[256] = {0};
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_MS) != 1 ||
        read(fd, text, sizeof(text) - 1) <= 0 || !text_starts_with(text, start))
        errx(1, "the game did not say \"%s\"", start);
}

void game_ask(uint16_t port)
{
    union address address = loopback(port);
    auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sendto(fd, "info", strlen("info"), 0, &address.any, sizeof(address.ipv4)) < 0)
        err(1, "send to port %u", port);
    await_text(fd, "arena players=");
}

static uint16_t free_port(void)
{
    union address address = loopback(0);
    auto_close int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (bind(fd, &address.any, sizeof(address.ipv4)) < 0)
        err(1, "find a free port");
    return socket_port(fd);
}

/* The game's first line of output says that it has bound its port, so nothing here polls. */
double game_time_bare_start_ms(const char *program)
{
    uint16_t port = free_port();
    auto_free char *port_text = string_format("%u", port);
    char *arguments[] = {(char *)program, "--port", port_text, NULL};
    int output[2];
    if (pipe2(output, O_CLOEXEC) < 0)
        err(1, "make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);

    double start_ms = now_ms();
    pid_t pid;
    int failure = posix_spawn(&pid, program, &actions, NULL, arguments, (char *[]){NULL});
    if (failure != 0)
        errx(1, "start %s: %s", program, strerror(failure));
    await_text(output[0], "listening");
    game_ask(port);
    double took_ms = now_ms() - start_ms;

    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    fd_close(&output[0]);
    fd_close(&output[1]);
    return took_ms;
}
