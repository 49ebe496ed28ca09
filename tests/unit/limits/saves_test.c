/* The limits on a cluster's saves and data calls. Its matcher is a socket that the test holds. */
#include "cluster/saves/saves.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/tree.h"
#include "cluster/saves/data_calls.h"
#include "cluster/saves/outbox.h"
#include "unit/limits/stage.h"

static struct fixture {
    char folder[sizeof("/tmp/lodge-saves-XXXXXX")];
    int matcher_fd;
    char *matcher_url;
    struct cluster_options cluster;
    struct server server;
    struct http_server *keeper_socket;
    struct crew *crew;
    size_t request_count;
} f;

static void serve_data(struct http_request *request, void *context)
{
    data_calls_serve(f.crew, true, &f.server, request);
}

static int set_up(void **state)
{
    stage_set_up(state);
    f = (struct fixture){
        .folder = "/tmp/lodge-saves-XXXXXX",
        .matcher_fd = stage_listen(),
        .cluster = {(const char *const *)&f.matcher_url, 1, "token"},
        .server = {.id = id_from_bits(1, 1), .report.app = "game"},
    };
    f.matcher_url = string_format("http://127.0.0.1:%u", socket_port(f.matcher_fd));
    return mkdtemp(f.folder) == NULL;
}

static int tear_down(void **state)
{
    if (f.keeper_socket != NULL)
        http_server_close(f.keeper_socket);
    if (f.crew != NULL)
        crew_close(f.crew);
    int status = stage_tear_down(state);
    free(f.matcher_url);
    assert_true(tree_remove(AT_FDCWD, f.folder, &(struct error){0}));
    return status;
}

static void listen_for_keepers(struct http_options options)
{
    f.keeper_socket = http_server_new(&stage.loop, &options);
    assert_true(http_server_listen(f.keeper_socket, "127.0.0.1:0", &(struct error){0}));
}

static int call_as_keeper(const char *path)
{
    int fd = stage_connect(SOCK_STREAM, 0, http_server_port(f.keeper_socket));
    auto_free char *head = string_format("GET %s HTTP/1.1\r\n\r\n", path);
    stage_say(fd, head);
    return fd;
}

static void do_nothing(struct task *task, struct hand *hand)
{
}

static void free_task(struct task *task)
{
    free(task);
}

/* It keeps its hand until the loop next runs. */
static void add_task(struct crew *crew)
{
    static const struct task_type type = {do_nothing, .free = free_task};
    crew_submit_take(crew, memory_new(sizeof(struct task)), &type);
}

static void up_to_4096_data_calls_wait(void **state)
{
    f.crew = crew_new(&stage.loop, &f.cluster, 0);
    listen_for_keepers((struct http_options){.handler = serve_data});
    for (int i = 1; i < 4096; i++)
        add_task(f.crew);
    int last_fd = call_as_keeper("/v1/data/score");
    stage_until(crew_waiting_count(f.crew) == 4096);
    assert_contains(stage_hear(call_as_keeper("/v1/data/score")), "HTTP/1.1 429");
    assert_false(is_readable(last_fd));
}

static void assert_four_at_once(struct crew *crew)
{
    for (size_t count = 1; count <= 4 + 1; count++) {
        add_task(crew);
        assert_int_equal(crew_waiting_count(crew), count > 4);
    }
}

static void four_saves_each_are_packed_and_sent_at_once(void **state)
{
    struct outbox outbox = {&stage.loop, string_copy(f.folder)};
    assert_true(outbox_init(&outbox, &f.cluster, &(struct error){0}));
    assert_four_at_once(outbox.clerks);
    assert_four_at_once(outbox.senders);
    outbox_fini(&outbox);
}

static void serve_saves(struct http_request *request, void *saves)
{
    saves_serve(saves, &f.server, request);
    f.request_count++;
}

static int accept_call(void)
{
    int fd = stage_accept(f.matcher_fd);
    assert_contains(stage_hear(fd), "GET /v1/apps/game/saves/friday");
    return fd;
}

static struct saves *saves_with_a_run(const struct data_folder *folder)
{
    struct saves *saves =
        saves_new(&(struct saves_options){&stage.loop, &f.cluster, folder}, &(struct error){0});
    struct wanted wanted = {
        .server = f.server.id,
        .app = "game",
        .launch = &(struct launch){.save.is_on = true},
        .rooms = &(struct wanted_room){.run = 1, .name = "friday", .has_save = true},
        .room_count = 1,
    };
    saves_hear_wanted(saves, &wanted);
    listen_for_keepers((struct http_options){.handler = serve_saves, .context = saves});
    return saves;
}

static void answer(int fd, int status)
{
    auto_free char *reply =
        string_format("HTTP/1.1 %d X\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status);
    stage_say(fd, reply);
}

static void four_saves_are_restored_at_once(void **state)
{
    struct data_folder folder = {f.folder};
    struct saves *saves = saves_with_a_run(&folder);
    int fds[4];
    for (size_t i = 0; i <= 4; i++)
        call_as_keeper("/v1/runs/1/save");
    stage_until(f.request_count == 4 + 1);
    for (size_t i = 0; i < 4; i++)
        fds[i] = accept_call();
    assert_false(is_readable(f.matcher_fd));
    answer(fds[0], 404);
    accept_call();
    http_server_close(take_pointer(&f.keeper_socket));
    saves_close(saves);
}

static void a_restore_waits_20_seconds_for_the_matcher(void **state)
{
    struct data_folder folder = {f.folder};
    struct saves *saves = saves_with_a_run(&folder);
    int keeper_fd = call_as_keeper("/v1/runs/1/save");
    int fd = accept_call();
    stage_pass(20 * SECOND_MS);
    answer(fd, 503);

    fd = accept_call();
    assert_false(is_readable(keeper_fd));
    stage_pass(1);
    answer(fd, 503);
    assert_contains(stage_hear(keeper_fd), "HTTP/1.1 503");
    http_server_close(take_pointer(&f.keeper_socket));
    saves_close(saves);
}

#define saves_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        saves_test(up_to_4096_data_calls_wait),
        saves_test(four_saves_each_are_packed_and_sent_at_once),
        saves_test(four_saves_are_restored_at_once),
        saves_test(a_restore_waits_20_seconds_for_the_matcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
