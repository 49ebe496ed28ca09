/* A large build is deployed, and then again with a small change. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/id.h"
#include "base/tree.h"
#include "base/units.h"
#include "bystander.h"
#include "rig/loop.h"
#include "rig/row.h"

#define MEMORY_GOAL_RATIO 1.5
#define MOVED_GOAL_PERCENT 1.0

enum {
    MB = 1000 * 1000,
    /* Memory is compared with that for a build so many times smaller. */
    SMALL_DIVISOR = 16,
    CHANGED_PLACES = 10,
    CHANGED_BYTES = 1000,
};

struct peaks {
    double command_mb;
    double matcher_mb;
    double cluster_mb;
};

struct deploy {
    double seconds;
    struct peaks peaks;
    struct latencies bystanders;
};

static int open_assets(const char *app)
{
    auto_free char *path = string_format("%s/assets.pak", app);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        err(1, "open %s", path);
    return fd;
}

/* Nothing in it repeats or compresses. */
static void write_game(const char *app, uint64_t size_mb)
{
    site_write_game(app, ARENA_PATH, "");
    auto_close int fd = open_assets(app);
    auto_free uint64_t *words = memory_new(MB);
    uint64_t state = size_mb;
    for (uint64_t written_mb = 0; written_mb < size_mb; written_mb++) {
        for (size_t i = 0; i < MB / sizeof(*words); i++) {
            state ^= state << 13;
            state ^= state >> 7;
            words[i] = state ^= state << 17;
        }
        if (!fd_write_all(fd, words, MB))
            err(1, "write the assets");
    }
    if (fsync(fd) < 0)
        err(1, "write the assets");
}

static void change_game(const char *app, uint64_t size_mb)
{
    auto_close int fd = open_assets(app);
    for (uint64_t i = 0; i < CHANGED_PLACES; i++) {
        char bytes[CHANGED_BYTES];
        random_fill(bytes, sizeof(bytes));
        if (pwrite(fd, bytes, sizeof(bytes), (off_t)(size_mb * MB / CHANGED_PLACES * i)) < 0)
            err(1, "change the assets");
    }
}

/* No other program has this loopback interface. */
static double loopback_mb(void)
{
    auto_buffer struct buffer table = {0};
    struct error error;
    if (!file_read(&table, AT_FDCWD, "/proc/net/dev", MIB, &error))
        errx(1, "%s", error.message);
    const char *line = strstr(table.data, " lo:");
    if (line == NULL)
        errx(1, "there is no loopback interface");
    return strtod(line + strlen(" lo:"), NULL) / MB;
}

static struct deploy measure_deploy(const struct site *site, const char *app)
{
    struct load *bystanders = bystander_start(site);
    double began_ms = loop_now_ms();
    double command_mb = site_deploy(site, app);
    struct deploy deploy = {
        .seconds = (loop_now_ms() - began_ms) / 1e3,
        .peaks = {command_mb, child_peak_mb(site->matcher.pid), child_peak_mb(site->cluster)},
    };
    deploy.bystanders = bystander_stop(bystanders);
    return deploy;
}

static double total_mb(struct peaks peaks)
{
    return peaks.command_mb + peaks.matcher_mb + peaks.cluster_mb;
}

static struct cell peaks_cell(struct peaks peaks)
{
    return cell("%.0f + %.0f + %.0f MB", peaks.command_mb, peaks.matcher_mb, peaks.cluster_mb);
}

static void report_memory(const char *work, struct deploy large, struct deploy small)
{
    double ratio = total_mb(large.peaks) / total_mb(small.peaks);
    row_print(&(struct row){
        .work = cell("%s, in %.0f s: memory of CLI, matcher, cluster", work, large.seconds).text,
        .measured = peaks_cell(large.peaks).text,
        .floor = cell("1/%d the size: %s", SMALL_DIVISOR, peaks_cell(small.peaks).text).text,
        .ratio = cell("%.2f", ratio).text,
        .goal = cell("at most %.1f", MEMORY_GOAL_RATIO).text,
        .is_met = ratio <= MEMORY_GOAL_RATIO,
    });
}

/* In a deploy of its own, as the other game's calls would be most of them. */
static void report_bytes(const struct site *site, uint64_t size_mb)
{
    double before_mb = loopback_mb();
    if (before_mb < 2 * (double)size_mb)
        errx(1, "the first deploy moved only %.0f MB", before_mb);
    change_game("large", size_mb);
    site_deploy(site, "large");
    double moved_mb = loopback_mb() - before_mb;
    double percent = moved_mb / (double)size_mb * 100;
    row_print(&(struct row){
        .work = "bytes that such a change moves, up and down together",
        .measured = cell("%.1f MB", moved_mb).text,
        .floor = cell("the build: %.0f MB", (double)size_mb).text,
        .ratio = cell("%.2f%%", percent).text,
        .goal = cell("under %.0f%%", MOVED_GOAL_PERCENT).text,
        .is_met = percent < MOVED_GOAL_PERCENT,
    });
}

int main(void)
{
    uint64_t size_mb = size_setting("SCALE_BUILD_MB", 8000);
    struct site site;
    site_start(&site);
    write_game("small", MAX(size_mb / SMALL_DIVISOR, 1));
    write_game("large", size_mb);
    struct latencies quiet = bystander_prepare(&site);

    struct deploy small = measure_deploy(&site, "small");
    struct deploy whole = measure_deploy(&site, "large");
    report_memory(cell("a build of %.1f GB", (double)size_mb / 1e3).text, whole, small);
    bystander_print_row("meanwhile", whole.bystanders, quiet);

    change_game("large", size_mb);
    struct deploy change = measure_deploy(&site, "large");
    report_memory("a small change to it", change, small);
    bystander_print_row("during the change", change.bystanders, quiet);
    report_bytes(&site, size_mb);
    site_stop(&site);
    return 0;
}
