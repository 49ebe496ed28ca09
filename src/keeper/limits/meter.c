#include "keeper/limits/meter.h"

#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "keeper/limits/footprint.h"
#include "keeper/limits/traffic.h"
#include "keeper/processes.h"

enum {
    FIRST_LOOK_MS = SECOND_MS,
    USAGE_EVERY_MS = 5 * SECOND_MS,
    /* Waking is most of what a look costs, and a machine may have thousands of keepers. So the
     * pause grows to this for a game that does not run at all. */
    ASLEEP_USAGE_EVERY_MS = 20 * SECOND_MS,
    /* Looks come sooner than those only while little disk space is left to the game. */
    BUSY_MIN_PAUSE_MS = 250,
    IDLE_MIN_PAUSE_MS = SECOND_MS,
    /* A change in memory of less than this part is no news. */
    MEMORY_CHANGE_DIVISOR = 64,
};

void meter_init(struct meter *meter, uv_loop_t *loop, const struct meter_options *options)
{
    *meter = (struct meter){
        .options = *options,
        .cpu_time_fd = -1,
        .traffic_fd = -1,
        .disk.limit_bytes = options->start->wanted.launch->limits.disk_bytes,
    };
    uv_timer_init(loop, &meter->timer);
    meter->timer.data = meter;
}

/* In a Pod or a deployment, what a game writes cannot be told from its image. */
static bool watches_disk(const struct meter *meter)
{
    return meter->options.start->in_place.work_dir == NULL;
}

static bool look_at_disk(struct meter *meter, int64_t now_ms)
{
    struct statvfs disk;
    return watches_disk(meter) && fstatvfs(KEEPER_FOLDER_FD, &disk) == 0 &&
           disk_budget_look(&meter->disk, disk.f_bavail * disk.f_frsize,
                            disk.f_blocks * disk.f_frsize, now_ms);
}

bool meter_open(struct meter *meter, struct error *err)
{
    if (!cgroup_make(meter->options.start, err))
        return false;
    meter->cpu_time_fd = cgroup_open_cpu_time(meter->options.start);
    auto_close int cgroup_fd = cgroup_open(meter->options.start, CGROUP_TRAFFIC);
    if (cgroup_fd >= 0)
        meter->traffic_fd = traffic_open(cgroup_fd);
    meter->usage_ms = meter->stirred_ms = meter->disk.walked_ms = clock_monotonic_ms();
    look_at_disk(meter, meter->usage_ms);
    return true;
}

/* What no cgroup counts is added up from /proc. */
static struct cgroup_counts count(const struct start_file *start)
{
    struct cgroup_counts counts = cgroup_count(start);
    bool has_cpu = cgroup_homes_find(start->cgroups, CGROUP_CPU_TIME) != NULL;
    bool has_memory = cgroup_homes_find(start->cgroups, CGROUP_MEMORY) != NULL;
    if (has_cpu && has_memory)
        return counts;
    struct process_totals totals = processes_add_up();
    counts.cpu_us = has_cpu ? counts.cpu_us : totals.cpu_us;
    counts.memory_bytes = has_memory ? counts.memory_bytes : totals.resident_bytes;
    return counts;
}

/* The other counts stand still while the CPU time does, and cost far more to read. */
static bool has_slept(const struct meter *meter)
{
    return meter->counts.cpu_us != 0 &&
           cgroup_read_cpu_us(meter->options.start, meter->cpu_time_fd) == meter->counts.cpu_us;
}

static bool is_news(const struct usage *before, const struct usage *now)
{
    uint64_t memory_change_bytes =
        MAX(before->memory_bytes, now->memory_bytes) - MIN(before->memory_bytes, now->memory_bytes);
    return !before->is_known || before->cpu_millicores != now->cpu_millicores ||
           before->cpu_ms != now->cpu_ms || before->received_bytes != now->received_bytes ||
           before->sent_bytes != now->sent_bytes ||
           memory_change_bytes > before->memory_bytes / MEMORY_CHANGE_DIVISOR;
}

static struct usage measure_usage(struct meter *meter, int64_t now_ms)
{
    /* A sum from /proc can miss a process that is just ending. */
    uint64_t cpu_us = MAX(meter->counts.cpu_us, meter->usage_cpu_us);
    uint64_t elapsed_ms = (uint64_t)MAX(now_ms - meter->usage_ms, 1);
    struct usage usage = {
        .is_known = true,
        .cpu_millicores = (uint32_t)((cpu_us - meter->usage_cpu_us) / elapsed_ms),
        .cpu_ms = cpu_us / 1000,
        .memory_bytes = meter->counts.memory_bytes,
    };
    usage.has_traffic = traffic_read(meter->traffic_fd, &usage.received_bytes, &usage.sent_bytes);
    meter->usage_ms = now_ms;
    meter->usage_cpu_us = cpu_us;
    return usage;
}

static char *describe_memory_kill(const struct launch *launch)
{
    if (launch->limits.memory_bytes == 0)
        return string_copy("the machine ran out of memory, and the kernel killed the game; set "
                           "`resources.memory`, so that servers are placed where they fit");
    return string_format("the game ran out of memory, and was killed; its limit is %s "
                         "(`resources.memory`)",
                         size_text(launch->limits.memory_bytes).text);
}

/* NULL unless it has written too much. */
static char *find_disk_excess(struct meter *meter, int64_t now_ms)
{
    bool wants_walk = look_at_disk(meter, now_ms);
    /* What has not run has not written. */
    bool has_run = meter->counts.cpu_us != meter->walked_cpu_us;
    if (!has_run)
        disk_budget_excuse(&meter->disk);
    if (!wants_walk || !has_run)
        return NULL;
    meter->walked_cpu_us = meter->counts.cpu_us;
    struct footprint footprint =
        footprint_measure(meter->options.start, meter->options.place, KEEPER_FOLDER_FD);
    if (footprint.is_countless)
        return string_format("the game made more than %d files, or folders more than %d deep, so "
                             "it was killed",
                             FOOTPRINT_MAX_FILES, FOOTPRINT_MAX_DEPTH);

    struct unit_text written = size_text(footprint.size_bytes);
    switch (disk_budget_judge(&meter->disk, footprint.size_bytes, now_ms)) {
    case DISK_IS_FINE:
        break;
    case DISK_IS_OVER_LIMIT:
        return string_format("the game wrote %s, and its limit is %s (`resources.disk`), so it was "
                             "killed",
                             written.text, size_text(meter->disk.limit_bytes).text);
    case DISK_IS_BEING_FILLED:
        return string_format("the game wrote %s, and left only %s of the machine's disk free, so "
                             "it was killed",
                             written.text, size_text(meter->disk.free_bytes).text);
    }
    return NULL;
}

/* A game that was refused a few processes, and has backed off, may go on. */
static bool is_forking_wildly(const struct meter *meter, const struct cgroup_counts *before)
{
    uint64_t limit = meter->options.start->wanted.launch->limits.process_count;
    return limit > 0 && meter->counts.refused_fork_count > before->refused_fork_count &&
           meter->counts.process_count > limit / 2;
}

static bool has_excess(struct meter *meter, const struct cgroup_counts *before, int64_t now_ms)
{
    const struct launch *launch = meter->options.start->wanted.launch;
    enum end_reason reason = END_UNHEALTHY;
    auto_free char *message = NULL;
    if (meter->counts.killed_count > 0) {
        reason = END_OUT_OF_MEMORY;
        message = describe_memory_kill(launch);
    } else if (is_forking_wildly(meter, before)) {
        message = string_format("the game tried to have more than %u processes and threads "
                                "(`resources.processes`), so it was killed",
                                launch->limits.process_count);
    } else {
        message = find_disk_excess(meter, now_ms);
        meter->has_filled_disk = message != NULL;
    }
    if (message != NULL)
        meter->options.on_excess(reason, message, meter->options.context);
    return message != NULL;
}

static int64_t usage_due_ms(const struct meter *meter)
{
    int64_t slept_ms = meter->usage_ms - meter->stirred_ms;
    return meter->usage_ms + MIN(MAX(slept_ms, USAGE_EVERY_MS), ASLEEP_USAGE_EVERY_MS);
}

static void on_timer(uv_timer_t *timer)
{
    struct meter *meter = timer->data;
    int64_t now_ms = clock_monotonic_ms();
    struct cgroup_counts before = meter->counts;
    if (!has_slept(meter))
        meter->counts = count(meter->options.start);
    bool is_idle = meter->counts.cpu_us == before.cpu_us;
    if (!is_idle)
        meter->stirred_ms = now_ms;
    if (has_excess(meter, &before, now_ms))
        return;

    /* A timer can fire a little early by this clock. */
    if (!meter->usage.is_known || now_ms - meter->usage_ms > USAGE_EVERY_MS - BUSY_MIN_PAUSE_MS) {
        struct usage usage = measure_usage(meter, now_ms);
        if (is_news(&meter->usage, &usage)) {
            meter->usage = usage;
            meter->options.on_usage(meter->options.context);
        }
    }
    int64_t safe_ms =
        MAX(disk_budget_safe_ms(&meter->disk), is_idle ? IDLE_MIN_PAUSE_MS : BUSY_MIN_PAUSE_MS);
    int64_t due_in_ms = usage_due_ms(meter) - now_ms;
    int64_t pause_ms = watches_disk(meter) ? MIN(safe_ms, due_in_ms) : due_in_ms;
    uv_timer_start(timer, on_timer, (uint64_t)pause_ms, 0);
}

void meter_begin(struct meter *meter)
{
    uv_timer_start(&meter->timer, on_timer, FIRST_LOOK_MS, 0);
}

void meter_rouse(struct meter *meter)
{
    if (!uv_is_active((uv_handle_t *)&meter->timer) ||
        uv_timer_get_due_in(&meter->timer) <= USAGE_EVERY_MS)
        return;
    meter->stirred_ms = clock_monotonic_ms();
    uv_timer_start(&meter->timer, on_timer, USAGE_EVERY_MS, 0);
}

void meter_close(struct meter *meter)
{
    const struct start_file *start = meter->options.start;
    meter->counts = count(start);
    meter->usage = measure_usage(meter, clock_monotonic_ms());
    meter->usage.cpu_millicores = 0;
    meter->usage.memory_bytes = 0;

    server_cgroup_remove(start->cgroups, &start->wanted.server);
    if (meter->has_filled_disk)
        footprint_remove_strays(start);
    fd_close(&meter->cpu_time_fd);
    fd_close(&meter->traffic_fd);
    uv_close((uv_handle_t *)&meter->timer, NULL);
}

struct ending meter_explain(const struct meter *meter, struct arena *arena, struct ending ending)
{
    const struct launch *launch = meter->options.start->wanted.launch;
    if (meter->counts.killed_count > 0) {
        auto_free char *message = describe_memory_kill(launch);
        ending.reason = END_OUT_OF_MEMORY;
        ending.message = arena_string(arena, message);
    } else if (meter->counts.refused_fork_count > 0 && ending.reason != END_FINISHED) {
        ending.message = arena_format(arena,
                                      "%s; it had been refused a process or thread, with a limit "
                                      "of %u (`resources.processes`)",
                                      ending.message, launch->limits.process_count);
    }
    return ending;
}
