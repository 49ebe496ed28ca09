/* Thousands of real games on one cluster: how fast they start, and what Lodge costs as they idle.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../game.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "rig/loop.h"
#include "rig/row.h"
#include "site.h"

#define APP "arena"
#define START_GOAL_RATIO 0.2
#define IDLE_GOAL_PERCENT 1.0

enum {
    BARE_FIRST_PORT = 10000,
    CALLERS = 64,
};

struct cpu {
    double matcher_ms;
    double cluster_ms;
    double keepers_ms;
};

struct crowd {
    size_t count;
    uint16_t *ports;
    struct load_options rooms;
};

static void await_lines(int fd, size_t count)
{
    while (count > 0) {
        char text[4096];
        ssize_t length = read(fd, text, sizeof(text));
        if (length <= 0)
            errx(1, "the bare games did not start");
        for (ssize_t i = 0; i < length; i++)
            count -= text[i] == '\n';
    }
}

/* Until each has printed the line which says that it has bound its port. */
static double measure_bare_starts_per_s(size_t count)
{
    auto_free char *program = built_path(ARENA_PATH);
    auto_free pid_t *pids = memory_new(count * sizeof(pid_t));
    int output[2];
    if (pipe2(output, O_CLOEXEC) < 0 || fcntl(output[0], F_SETPIPE_SZ, MIB) < 0)
        err(1, "make a pipe");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output[1], STDOUT_FILENO);

    double began_ms = loop_now_ms();
    for (size_t i = 0; i < count; i++) {
        auto_free char *port = string_format("%zu", BARE_FIRST_PORT + i);
        char *arguments[] = {program, "--port", port, NULL};
        int failure = posix_spawn(&pids[i], program, &files, NULL, arguments, (char *[]){NULL});
        if (failure != 0)
            errx(1, "start %s: %s", program, strerror(failure));
    }
    await_lines(output[0], count);
    double took_ms = loop_now_ms() - began_ms;

    for (size_t i = 0; i < count; i++) {
        kill(pids[i], SIGKILL);
        waitpid(pids[i], NULL, 0);
    }
    posix_spawn_file_actions_destroy(&files);
    fd_close(&output[0]);
    fd_close(&output[1]);
    return (double)count * 1e3 / took_ms;
}

static void write_request(struct load_request *request, uint64_t number, void *context)
{
    const struct crowd *crowd = context;
    crowd->rooms.write(request, number, crowd->rooms.context);
}

static enum verdict keep_port(const struct load_reply *reply, void *context)
{
    struct crowd *crowd = context;
    crowd->ports[reply->number] = room_port(reply->body);
    return VERDICT_SERVED;
}

static void report_starts(struct crowd *crowd, double bare_per_s)
{
    struct load_options options = crowd->rooms;
    options.connection_count = CALLERS;
    options.request_count = crowd->count;
    options.write = write_request;
    options.judge = keep_port;
    options.context = crowd;
    double per_s = (double)crowd->count / load_run(&options).seconds;
    row_print(&(struct row){
        .work = cell("%zu games started on one cluster", crowd->count).text,
        .measured = cell("%.0f/s", per_s).text,
        .floor = cell("posix_spawn: %.0f/s", bare_per_s).text,
        .ratio = cell("%.2f", per_s / bare_per_s).text,
        .goal = cell("at least %.1f", START_GOAL_RATIO).text,
        .is_met = per_s >= START_GOAL_RATIO * bare_per_s,
    });
}

static struct cpu read_cpu(const struct site *site, size_t server_count)
{
    struct pids keepers = child_children(site->cluster);
    if (keepers.count != server_count)
        errx(1, "%zu keepers run, not %zu", keepers.count, server_count);
    struct cpu cpu = {child_cpu_ms(site->matcher.pid), child_cpu_ms(site->cluster)};
    for (size_t i = 0; i < keepers.count; i++)
        cpu.keepers_ms += child_cpu_ms(keepers.items[i]);
    free(keepers.items);
    return cpu;
}

static void report_idling(const struct site *site, size_t server_count, uint64_t seconds,
                          bool has_settled)
{
    struct cpu before = read_cpu(site, server_count);
    loop_run_for((int64_t)seconds * SECOND_MS);
    struct cpu after = read_cpu(site, server_count);

    double ms_per_percent = (double)seconds * SECOND_MS / 100;
    double matcher = (after.matcher_ms - before.matcher_ms) / ms_per_percent;
    double cluster = (after.cluster_ms - before.cluster_ms) / ms_per_percent;
    double keepers = (after.keepers_ms - before.keepers_ms) / ms_per_percent;
    double percent = matcher + cluster + keepers;
    row_print(&(struct row){
        .work = cell("Lodge's CPU as they idle, for the %s %" PRIu64 " s",
                     has_settled ? "next" : "first", seconds)
                    .text,
        .measured = cell("%.2f%% (keepers %.2f, matcher %.2f)", percent, keepers, matcher).text,
        .goal = has_settled ? cell("under %.0f%% of a core", IDLE_GOAL_PERCENT).text : NULL,
        .is_met = percent < IDLE_GOAL_PERCENT,
    });
}

int main(void)
{
    size_t count = size_setting("SCALE_PROCESSES", 2000);
    uint64_t settle_s = size_setting("SCALE_SETTLE_SECONDS", 80);
    uint64_t idle_s = size_setting("SCALE_IDLE_SECONDS", 40);
    struct site site;
    site_start(&site);
    auto_free char *keys = string_format("max_servers: %zu\nidle_timeout: never\n"
                                         "players: {max: 8, joined: '^joined: ', left: '^left: '}",
                                         count);
    site_write_game(APP, ARENA_PATH, keys);
    site_deploy(&site, APP);

    auto_free uint16_t *ports = memory_new(count * sizeof(*ports));
    struct crowd crowd = {count, ports, site_room_load(&site, APP)};
    double bare_per_s = measure_bare_starts_per_s(count);
    matcher_await_calm(&site.matcher);
    report_starts(&crowd, bare_per_s);
    report_idling(&site, count, settle_s, false);
    report_idling(&site, count, idle_s, true);
    for (size_t i = 0; i < count; i++)
        game_ask(ports[i]);
    site_stop(&site);
    return 0;
}
