/* Arena's client. It takes one key for each frame, so quick turns are queued and a script can
 * play through a pipe. Where the output is not a terminal, frames are printed as they came. */
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "protocol.h"

#define SCREEN_ENTER "\033[?1049h\033[?25l\033[?7l"
#define SCREEN_LEAVE "\033[?7h\033[?25h\033[?1049l"
#define SCREEN_HOME "\033[H"
#define CLEAR_LINE "\033[K"
#define CLEAR_BELOW "\033[J"

enum outcome {
    OUTCOME_PLAYING,
    OUTCOME_QUIT,
    OUTCOME_FULL,
    OUTCOME_SILENCE,
};

struct client {
    int fd;
    int signal_fd;
    const char *name;
    bool has_screen;
    bool takes_key;
    int64_t heard_ms;
    int64_t next_join_ms;
};

static int64_t client_clock_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static int socket_connect(const char *host, const char *port)
{
    struct addrinfo *found;
    int status = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (status != 0) {
        fprintf(stderr, "arena-client: %s port %s: %s\n", host, port, gai_strerror(status));
        return -1;
    }
    int fd = socket(found->ai_family, SOCK_DGRAM, 0);
    bool is_connected = fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) == 0;
    if (!is_connected)
        perror("arena-client: connect");
    freeaddrinfo(found);
    return is_connected ? fd : -1;
}

static int signals_open(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, 0);
}

/* Two columns wide, which makes a cell about square. */
static void cell_paint(char cell)
{
    static const int seat_colours[SEATS] = {42, 44, 43, 45, 46, 47, 104, 102};

    if (cell >= 'A' && cell < 'A' + SEATS)
        printf("\033[30;%dm%c \033[m", seat_colours[cell - 'A'], cell);
    else if (cell >= 'a' && cell < 'a' + SEATS)
        printf("\033[%dm  \033[m", seat_colours[cell - 'a']);
    else
        fputs(cell == CELL_APPLE ? "\033[1;31m()\033[m" : "\033[2m. \033[m", stdout);
}

static void frame_paint(char *frame)
{
    printf(SCREEN_HOME "%s" CLEAR_LINE "\n", strsep(&frame, "\n"));
    for (int y = 0; y < BOARD_HEIGHT && frame; y++) {
        for (const char *cell = strsep(&frame, "\n"); *cell; cell++)
            cell_paint(*cell);
        puts(CLEAR_LINE);
    }
    for (int i = 0; frame && *frame; i++)
        printf("%-*s%s", BOARD_WIDTH, strsep(&frame, "\n"), i % 2 ? "\n" : "");
    fputs(CLEAR_LINE "\nArrows or w, a, s, d steer; q quits." CLEAR_BELOW, stdout);
}

static enum outcome client_receive(struct client *client)
{
    char packet[PACKET_MAX_BYTES + 1];
    ssize_t length = recv(client->fd, packet, PACKET_MAX_BYTES, MSG_DONTWAIT);
    if (length < 0)
        return OUTCOME_PLAYING;
    packet[length] = '\0';
    if (strcmp(packet, "full") == 0)
        return OUTCOME_FULL;

    /* The server does not get to send commands to the player's terminal. */
    for (char *c = packet; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n')
            *c = '?';
    if (client->has_screen)
        frame_paint(packet);
    else
        puts(packet);
    fflush(stdout);

    client->heard_ms = client_clock_ms();
    client->takes_key = true;
    return OUTCOME_PLAYING;
}

/* An arrow key is ESC, "[" and a capital letter. A "." lets a script go straight on for a frame. */
static enum outcome client_read_key(struct client *client)
{
    static const struct {
        const char *keys;
        const char *packet;
    } actions[] = {
        {"wA", "turn up"},   {"sB", "turn down"}, {"dC", "turn right"},
        {"aD", "turn left"}, {".", ""},
    };

    char key;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q')
        return OUTCOME_QUIT;
    for (size_t i = 0; key && i < sizeof actions / sizeof actions[0]; i++) {
        if (strchr(actions[i].keys, key)) {
            send(client->fd, actions[i].packet, strlen(actions[i].packet), 0);
            client->takes_key = false;
        }
    }
    return OUTCOME_PLAYING;
}

static enum outcome client_wait(struct client *client)
{
    int64_t now_ms = client_clock_ms();
    if (now_ms - client->heard_ms > SILENCE_MAX_MS)
        return OUTCOME_SILENCE;
    if (now_ms >= client->next_join_ms) {
        dprintf(client->fd, "join %.*s", PLAYER_NAME_MAX_BYTES, client->name);
        client->next_join_ms = now_ms + REJOIN_INTERVAL_MS;
    }

    struct pollfd waits[] = {
        {client->signal_fd, POLLIN},
        {client->takes_key ? STDIN_FILENO : -1, POLLIN},
        {client->fd, POLLIN},
    };
    poll(waits, sizeof waits / sizeof waits[0], (int)(client->next_join_ms - now_ms));
    if (waits[0].revents)
        return OUTCOME_QUIT;
    if (waits[1].revents)
        return client_read_key(client);
    return waits[2].revents ? client_receive(client) : OUTCOME_PLAYING;
}

static enum outcome client_play(struct client *client)
{
    struct termios cooked;
    bool has_keyboard = tcgetattr(STDIN_FILENO, &cooked) == 0;
    if (has_keyboard) {
        struct termios raw = cooked;
        raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    }
    if (client->has_screen)
        fputs(SCREEN_ENTER, stdout);

    enum outcome outcome = OUTCOME_PLAYING;
    while (outcome == OUTCOME_PLAYING)
        outcome = client_wait(client);
    dprintf(client->fd, "leave");

    if (client->has_screen)
        fputs(SCREEN_LEAVE, stdout);
    fflush(stdout);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &cooked);
    return outcome;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "usage: arena-client HOST PORT [NAME]\n");
        return 2;
    }
    const char *name = argc == 4 ? argv[3] : getenv("USER");
    struct client client = {
        .fd = socket_connect(argv[1], argv[2]),
        .signal_fd = signals_open(),
        .name = name && *name ? name : "player",
        .has_screen = isatty(STDOUT_FILENO),
        .heard_ms = client_clock_ms(),
    };
    if (client.fd < 0)
        return 1;

    setvbuf(stdout, NULL, _IOFBF, 0);
    enum outcome outcome = client_play(&client);
    if (outcome == OUTCOME_FULL)
        fprintf(stderr, "arena-client: the room is full\n");
    if (outcome == OUTCOME_SILENCE)
        fprintf(stderr, "arena-client: no answer from %s port %s\n", argv[1], argv[2]);
    return outcome == OUTCOME_QUIT ? 0 : 1;
}
