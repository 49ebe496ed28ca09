#include "cluster/host/sweep.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "cluster/host/process.h"
#include "unit/test.h"

/* Each prints the pid of a process that has an empty environment by then. */
#define BARE_CHILD "env -i /bin/sh -c 'echo $$; exec sleep 600' &"
#define BARE_ORPHAN "(" BARE_CHILD ");"

static const atomic_bool never;

struct family {
    pid_t leader;
    pid_t descendant;
};

static struct family start_family(const char *script, const struct id *server, short flags)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, flags);

    auto_free char *marker = string_format("LODGE_SERVER=%s", server->text);
    auto_free char *whole_script = string_format("%s while :; do sleep 600 & wait; done", script);
    char *arguments[] = {"sh", "-c", whole_script, NULL};
    char *environment[] = {marker, NULL};
    struct family family = {0};
    assert_int_equal(
        posix_spawn(&family.leader, "/bin/sh", &files, &attributes, arguments, environment), 0);
    posix_spawn_file_actions_destroy(&files);

    char line[32] = "";
    close(ends[1]);
    assert_true(read(ends[0], line, sizeof(line) - 1) > 0);
    close(ends[0]);
    family.descendant = (pid_t)strtol(line, NULL, 10);
    return family;
}

static bool is_alive(pid_t pid)
{
    struct process process;
    return process_read(&process, pid);
}

static void assert_swept(const struct sweep_target *target, struct family family)
{
    assert_true(is_alive(family.descendant));
    assert_true(sweep_run(target, &never));
    assert_false(is_alive(family.leader));
    assert_false(is_alive(family.descendant));
    waitpid(family.leader, NULL, 0);
}

static void marked_process_goes_with_its_children_and_no_other(void **state)
{
    struct sweep_target target = {.server = id_random()};
    struct sweep_target neighbour = {.server = id_random()};
    struct family others = start_family(BARE_CHILD, &neighbour.server, 0);
    assert_swept(&target, start_family(BARE_CHILD, &target.server, 0));
    assert_true(is_alive(others.leader));
    assert_swept(&neighbour, others);
}

static void orphan_is_found_through_its_marked_session_leader(void **state)
{
    struct sweep_target target = {.server = id_random()};
    assert_swept(&target, start_family(BARE_ORPHAN, &target.server, POSIX_SPAWN_SETSID));
}

static void keepers_session_is_swept_only_once_its_leader_is_gone(void **state)
{
    struct id unrelated = id_random();
    struct family family = start_family(BARE_ORPHAN, &unrelated, POSIX_SPAWN_SETSID);
    struct sweep_target target = {.server = id_random(), .session = family.leader};
    assert_true(sweep_run(&target, &never));
    assert_true(is_alive(family.leader));

    kill(family.leader, SIGKILL);
    waitpid(family.leader, NULL, 0);
    assert_swept(&target, family);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marked_process_goes_with_its_children_and_no_other),
        cmocka_unit_test(orphan_is_found_through_its_marked_session_leader),
        cmocka_unit_test(keepers_session_is_swept_only_once_its_leader_is_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
