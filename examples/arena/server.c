/* Arena's server: seats players, steps the game, and sends each of them every frame. */
#include <ctype.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "game.h"
#include "room.h"

enum {
    NO_SEAT = -1,
};

struct address {
    struct sockaddr_storage storage;
    socklen_t length;
};

struct seat {
    struct address address;
    int64_t heard_ms;
};

struct server {
    int fd;
    struct room room;
    struct game game;
    struct seat seats[SEATS]; /* taken where the game's snake is playing */
    int64_t next_step_ms;
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* On every address, of both families where the machine has IPv6. */
static int socket_open(uint16_t port)
{
    int fd = socket(AF_INET6, SOCK_DGRAM, 0);
    if (fd >= 0) {
        struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        return bind(fd, (struct sockaddr *)&any, sizeof any) == 0 ? fd : -1;
    }
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    fd = socket(AF_INET, SOCK_DGRAM, 0);
    return fd >= 0 && bind(fd, (struct sockaddr *)&any, sizeof any) == 0 ? fd : -1;
}

static void server_send(struct server *server, const struct address *to, const char *text,
                        size_t length)
{
    sendto(server->fd, text, length, MSG_DONTWAIT, (const struct sockaddr *)&to->storage,
           to->length);
}

static int server_find_seat(const struct server *server, const struct address *from)
{
    for (int seat = 0; seat < SEATS; seat++)
        if (server->game.snakes[seat].is_playing &&
            memcmp(&server->seats[seat].address.storage, &from->storage, from->length) == 0)
            return seat;
    return NO_SEAT;
}

static void server_send_info(struct server *server, const struct address *to)
{
    room_refresh(&server->room);
    char text[ROOM_NAME_MAX_BYTES + 64];
    snprintf(text, sizeof text, "arena players=%d/%d speed=%d room=%s",
             game_count_players(&server->game), server->room.max_players,
             server->room.steps_per_second, server->room.name);
    server_send(server, to, text, strlen(text));
}

static void server_seat(struct server *server, const struct address *from, char *name)
{
    room_refresh(&server->room);
    if (game_count_players(&server->game) >= server->room.max_players) {
        server_send(server, from, "full", strlen("full"));
        return;
    }

    /* Lodge counts players by the log, so a name must not be able to start a line of its own. */
    for (char *c = name; *c; c++)
        if (!isgraph((unsigned char)*c))
            *c = '_';

    int seat = 0;
    while (server->game.snakes[seat].is_playing)
        seat++;
    server->seats[seat] = (struct seat){.address = *from, .heard_ms = now_ms()};
    server->game.apples = server->room.apples;
    game_join(&server->game, seat, name);
    printf("joined: %s\n", server->game.snakes[seat].name);

    char frame[PACKET_MAX_BYTES];
    server_send(server, from, frame, game_draw(&server->game, server->room.name, frame));
}

static void server_unseat(struct server *server, int seat)
{
    const struct snake *snake = &server->game.snakes[seat];
    printf("left: %s, with a best score of %d\n", snake->name, snake->best_score);
    game_leave(&server->game, seat);
}

static void server_obey(struct server *server, int seat, const char *packet)
{
    static const char *const turns[] = {
        [DIRECTION_UP] = "turn up",
        [DIRECTION_RIGHT] = "turn right",
        [DIRECTION_DOWN] = "turn down",
        [DIRECTION_LEFT] = "turn left",
    };

    server->seats[seat].heard_ms = now_ms();
    if (strcmp(packet, "leave") == 0)
        server_unseat(server, seat);
    for (enum direction direction = DIRECTION_UP; direction <= DIRECTION_LEFT; direction++)
        if (strcmp(packet, turns[direction]) == 0)
            game_turn(&server->game, seat, direction);
}

static void server_receive(struct server *server)
{
    char packet[PACKET_MAX_BYTES + 1];
    struct address from = {.length = sizeof from.storage};
    ssize_t length = recvfrom(server->fd, packet, PACKET_MAX_BYTES, MSG_DONTWAIT,
                              (struct sockaddr *)&from.storage, &from.length);
    if (length < 0)
        return;
    packet[length] = '\0';
    packet[strcspn(packet, "\r\n")] = '\0';

    int seat = server_find_seat(server, &from);
    if (strcmp(packet, "info") == 0)
        server_send_info(server, &from);
    else if (seat != NO_SEAT)
        server_obey(server, seat, packet);
    else if (strncmp(packet, "join ", strlen("join ")) == 0)
        server_seat(server, &from, packet + strlen("join "));
}

static void server_step(struct server *server)
{
    server->next_step_ms = now_ms() + 1000 / server->room.steps_per_second;
    game_step(&server->game);

    char frame[PACKET_MAX_BYTES];
    size_t length = game_draw(&server->game, server->room.name, frame);
    for (int seat = 0; seat < SEATS; seat++) {
        if (!server->game.snakes[seat].is_playing)
            continue;
        if (now_ms() - server->seats[seat].heard_ms > SILENCE_MAX_MS)
            server_unseat(server, seat);
        else
            server_send(server, &server->seats[seat].address, frame, length);
    }
}

/* An empty server has no timer, so that a machine can hold thousands of them. */
static _Noreturn void server_run(struct server *server)
{
    for (;;) {
        bool is_empty = game_count_players(&server->game) == 0;
        int64_t wait_ms = server->next_step_ms - now_ms();
        if (!is_empty && wait_ms <= 0)
            server_step(server);
        else if (poll(&(struct pollfd){server->fd, POLLIN}, 1, is_empty ? -1 : (int)wait_ms) > 0)
            server_receive(server);
    }
}

int main(int argc, char **argv)
{
    char *rest = "";
    long port = argc == 3 && strcmp(argv[1], "--port") == 0 ? strtol(argv[2], &rest, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *rest) {
        fprintf(stderr, "usage: arena --port PORT\n");
        return 2;
    }

    struct server server = {.fd = socket_open((uint16_t)port)};
    if (server.fd < 0) {
        perror("arena: bind");
        return 1;
    }
    room_refresh(&server.room);
    server.game.random = (uint32_t)(now_ms() * port) | 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("listening on UDP port %ld\n", port);
    server_run(&server);
}
