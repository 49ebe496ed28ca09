#include "cluster/host/pacer.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "unit/test.h"

enum {
    LOOKS = 5,
    MAX_TURNS = 500,
};

struct start {
    struct paced_start pace;
    bool has_had_turn;
};

/* One core, taken by a start whose keeper sleeps and whose game spins, and another that waits. */
struct scene {
    uv_loop_t loop;
    struct pacer pacer;
    pid_t keeper;
    pid_t game;
    struct start first;
    struct start second;
};

static void on_turn(struct paced_start *pace)
{
    container_of(pace, struct start, pace)->has_had_turn = true;
}

static _Noreturn void be_keeper(int report_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (fork() != 0) {
        wait(NULL);
        _exit(0);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pid_t game = getpid();
    if (write(report_fd, &game, sizeof(game)) != sizeof(game))
        _exit(1);
    for (;;)
        getppid();
}

static int set_up(void **state)
{
    struct scene *scene = *state = memory_new(sizeof(*scene));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    scene->keeper = fork();
    if (scene->keeper == 0)
        be_keeper(ends[1]);
    assert_int_equal(read(ends[0], &scene->game, sizeof(scene->game)), sizeof(scene->game));
    close(ends[0]);
    close(ends[1]);

    uv_loop_init(&scene->loop);
    pacer_init(&scene->pacer, &scene->loop, 1, on_turn);
    pacer_begin(&scene->pacer, &scene->first.pace, scene->keeper);
    pacer_queue(&scene->pacer, &scene->second.pace);
    for (size_t i = 0; i < LOOKS; i++)
        uv_run(&scene->loop, UV_RUN_ONCE);
    assert_false(scene->second.has_had_turn);
    return 0;
}

static int tear_down(void **state)
{
    auto_free struct scene *scene = *state;
    kill(scene->game, SIGKILL);
    waitpid(scene->keeper, NULL, 0);
    pacer_leave(&scene->pacer, &scene->second.pace);
    pacer_leave(&scene->pacer, &scene->first.pace);
    pacer_fini(&scene->pacer);
    uv_run(&scene->loop, UV_RUN_DEFAULT);
    return uv_loop_close(&scene->loop);
}

static void expect_turn(struct scene *scene)
{
    for (size_t i = 0; i < MAX_TURNS && !scene->second.has_had_turn; i++)
        uv_run(&scene->loop, UV_RUN_ONCE);
    assert_true(scene->second.has_had_turn);
}

static void start_waits_until_the_hungry_one_is_ready(void **state)
{
    struct scene *scene = *state;
    pacer_leave(&scene->pacer, &scene->first.pace);
    expect_turn(scene);
}

static void start_that_no_longer_uses_its_core_holds_up_nobody(void **state)
{
    struct scene *scene = *state;
    kill(scene->game, SIGSTOP);
    expect_turn(scene);
    assert_int_equal(scene->pacer.begun.count, 1);
}

static void start_that_spins_counts_only_in_its_first_moments(void **state)
{
    struct scene *scene = *state;
    scene->first.pace.begun_ms -= MINUTE_MS;
    expect_turn(scene);
}

static void second_core_lets_a_second_start_go(void **state)
{
    struct scene *scene = *state;
    scene->pacer.core_count = 2;
    expect_turn(scene);
}

#define scene_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(start_waits_until_the_hungry_one_is_ready),
        scene_test(start_that_no_longer_uses_its_core_holds_up_nobody),
        scene_test(start_that_spins_counts_only_in_its_first_moments),
        scene_test(second_core_lets_a_second_start_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
