#include "cluster/host/resources.h"

#include "base/units.h"
#include "cluster/host/memory_guard.h"
#include "unit/model/folder/fixtures.h"

#define MEMINFO "MemTotal:        8388608 kB\nMemFree:  1024 kB\nMemAvailable:    4194304 kB\n"

static void put(const struct folder *root, const char *folder, const char *name, const char *text)
{
    struct error err;
    auto_close int fd = folder_open_or_make(root->fd, folder, 0700, &err);
    put_file(fd, name, text);
}

static void machine_without_limits_gives_its_own_figures(void **state)
{
    const struct folder *root = *state;
    assert_true(resources_memory(root->path).available_bytes == UINT64_MAX);
    put(root, "proc", "meminfo", MEMINFO);
    put(root, "proc/self", "cgroup", "4:memory:/\n0::/\n");
    put(root, "sys/fs/cgroup", "memory.max", "max\n");
    put(root, "sys/fs/cgroup", "cpu.max", "max 100000\n");
    put(root, "sys/fs/cgroup/memory", "memory.limit_in_bytes", "9223372036854771712\n");

    assert_int_equal(resources_memory(root->path).total_bytes, 8 * GIB);
    assert_int_equal(resources_memory(root->path).available_bytes, 4 * GIB);
    assert_true(resources_cpu_millicores(root->path) >= 1000);
}

static void tightest_cgroup_above_us_binds_and_its_cached_files_are_free(void **state)
{
    const struct folder *root = *state;
    put(root, "proc", "meminfo", MEMINFO);
    put(root, "proc/self", "cgroup", "0::/games.slice/lodge.service\n");
    put(root, "sys/fs/cgroup/games.slice/lodge.service", "memory.max", "2000\n");
    put(root, "sys/fs/cgroup/games.slice", "memory.max", "1000\n");
    put(root, "sys/fs/cgroup/games.slice", "memory.current", "990\n");
    put(root, "sys/fs/cgroup/games.slice", "memory.stat",
        "anon 690\ninactive_file 200\nactive_file 100\n");
    put(root, "sys/fs/cgroup/games.slice", "cpu.max", "50000 100000\n");

    assert_int_equal(resources_memory(root->path).total_bytes, 1000);
    assert_int_equal(resources_memory(root->path).available_bytes, 310);
    assert_int_equal(resources_cpu_millicores(root->path), 500);
}

static void container_with_old_cgroups_finds_its_own_at_the_top(void **state)
{
    const struct folder *root = *state;
    put(root, "proc", "meminfo", MEMINFO);
    put(root, "proc/self", "cgroup", "5:cpuset:/\n4:memory:/docker/a\n3:cpuacct,cpu:/docker/a\n");
    put(root, "sys/fs/cgroup/memory", "memory.limit_in_bytes", "1000\n");
    put(root, "sys/fs/cgroup/memory", "memory.usage_in_bytes", "1100\n");
    put(root, "sys/fs/cgroup/memory", "memory.stat", "cache 1\ntotal_inactive_file 50\n");
    put(root, "sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "25000\n");
    put(root, "sys/fs/cgroup/cpu", "cpu.cfs_period_us", "100000\n");

    assert_int_equal(resources_memory(root->path).total_bytes, 1000);
    assert_int_equal(resources_memory(root->path).available_bytes, 0);
    assert_int_equal(resources_cpu_millicores(root->path), 250);
}

static void count_change(void *context)
{
    ++*(size_t *)context;
}

static void guard_finds_by_itself_that_a_shortage_is_over_and_then_sleeps(void **state)
{
    const struct folder *root = *state;
    uv_loop_t loop;
    uv_loop_init(&loop);
    size_t change_count = 0;
    struct memory_guard guard = {&loop, root->path, GIB, count_change, &change_count};

    put(root, "proc", "meminfo", "MemAvailable: 2048 kB\n");
    assert_false(memory_guard_allows_start(&guard));
    assert_false(memory_guard_allows_start(&guard));
    assert_contains(guard.shortage, "2 MiB is available");
    assert_int_equal(change_count, 1);

    put(root, "proc", "meminfo", MEMINFO);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_null(guard.shortage);
    assert_int_equal(change_count, 2);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(machine_without_limits_gives_its_own_figures),
        folder_test(tightest_cgroup_above_us_binds_and_its_cached_files_are_free),
        folder_test(container_with_old_cgroups_finds_its_own_at_the_top),
        folder_test(guard_finds_by_itself_that_a_shortage_is_over_and_then_sleeps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
