/* The limits on what a keeper reads from a game, and keeps for it. */
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "keeper/compat/multiplay/events.h"
#include "keeper/query/query.h"
#include "net/websocket_frame.h"
#include "unit/limits/bound.h"
#include "unit/limits/stage.h"

/* A keeper asks only a socket that a process under it holds. That one lasts until `*life_fd`
 * closes. */
static pid_t fork_holder(int *life_fd)
{
    int fds[2];
    assert_int_equal(pipe(fds), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        close(fds[1]);
        _exit((int)read(fds[0], &(char){0}, 1));
    }
    close(fds[0]);
    *life_fd = fds[1];
    return pid;
}

/* The game's name fills it, and the counts of players and bots come last. */
static void send_a2s_info(int fd, size_t size_bytes, char players)
{
    const char counts[] = {0, 0, 0, 0, 0, 0, players, 99, 0};
    auto_buffer struct buffer packet = {0};
    buffer_append_text(&packet, "\xff\xff\xff\xffI\x11");
    append_repeated(&packet, "x", size_bytes - packet.length - sizeof(counts));
    buffer_append(&packet, counts, sizeof(counts));
    assert_int_equal(send(fd, packet.data, packet.length, 0), size_bytes);
}

static void note_players(int32_t players, void *heard)
{
    buffer_format(heard, "[%d]", players);
}

static void a_query_reply_is_read_up_to_4_kibibytes(void **state)
{
    union address address = stage_address(0, 0);
    int game_fd = stage_keep(socket(AF_INET, SOCK_DGRAM, 0));
    assert_int_equal(bind(game_fd, &address.any, sizeof(address.ipv4)), 0);
    int life_fd;
    pid_t holder = fork_holder(&life_fd);
    struct start_file start = {
        .wanted.launch = &(struct launch){.players.query = QUERY_A2S},
        .public_host = "127.0.0.1",
        .address_family = AF_INET,
        .ports = {&(struct port){.protocol = PROTOCOL_UDP, .number = socket_port(game_fd)}, 1},
    };
    auto_buffer struct buffer heard = {0};
    struct query query;
    query_init(&query, &stage.loop, &start, note_players, &heard);
    query_begin(&query);
    stage_until(is_readable(game_fd) || (stage_pass(SECOND_MS), false));

    socklen_t address_bytes = sizeof(address);
    assert_int_equal(recvfrom(game_fd, &(char){0}, 1, 0, &address.any, &address_bytes), 1);
    assert_int_equal(connect(game_fd, &address.any, address_bytes), 0);
    send_a2s_info(game_fd, 4 * KIB + 1, 1);
    send_a2s_info(game_fd, 4 * KIB, 2);
    stage_until(heard.length > 0);
    assert_string_equal(heard.data, "[2]");

    query_close(&query);
    stage_settle();
    close(life_fd);
    assert_int_equal(waitpid(holder, NULL, 0), holder);
}

static void accept_events(struct http_request *request, void *events)
{
    assert_true(events_accept(events, request));
}

static void send_message(int fd, const char *text)
{
    auto_free char *frame = memory_new(frame_size(strlen(text), true));
    frame_write(frame, FRAME_TEXT, text, strlen(text), (const unsigned char[4]){0});
    stage_send(fd, frame, frame_size(strlen(text), true));
}

/* Returns how much has come by now. */
static size_t drain(int fd)
{
    static char bytes[64 * KIB];
    ssize_t length = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);
    return (size_t)MAX(length, 0);
}

/* One message holds all the commands, so no answer leaves before the last is queued. */
static bool may_leave_unread(size_t size_bytes)
{
    struct events events;
    events_init(&events, &stage.loop, 1, NULL, NULL);
    struct http_server *server = http_server_new(
        &stage.loop, &(struct http_options){.handler = accept_events, .context = &events});
    assert_true(http_server_listen(server, "127.0.0.1:0", &(struct error){0}));
    int fd = stage_connect(SOCK_STREAM, 0, http_server_port(server));
    stage_say(fd,
              "GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
              "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
    assert_contains(stage_hear(fd), "101");
    send_message(fd, "{\"id\":1}");
    size_t answer_bytes = strlen(stage_hear(fd));

    /* A longer id makes its answer a byte longer. */
    auto_buffer struct buffer commands = {0};
    append_repeated(&commands, "{\"id\":10}", size_bytes % answer_bytes);
    append_repeated(&commands, "{\"id\":1}", size_bytes / answer_bytes - size_bytes % answer_bytes);
    send_message(fd, buffer_text(&commands));
    size_t read_bytes = 0;
    stage_until((read_bytes += drain(fd)) == size_bytes || events.clients.count == 0);
    bool is_open = events.clients.count == 1;

    shutdown(fd, SHUT_RDWR);
    events_close(&events);
    http_server_close(server);
    stage_settle();
    return is_open;
}

static void a_multiplay_game_may_leave_256_kibibytes_unread(void **state)
{
    assert_true(may_leave_unread(256 * KIB));
    assert_false(may_leave_unread(256 * KIB + 1));
}

#define keeper_test(name) cmocka_unit_test_setup_teardown(name, stage_set_up, stage_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        keeper_test(a_query_reply_is_read_up_to_4_kibibytes),
        keeper_test(a_multiplay_game_may_leave_256_kibibytes_unread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
