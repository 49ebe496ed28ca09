/* lodge-bench-day PLOT.svg replays simulated days under `warm: auto` and under a fixed buffer,
 * prints a table and plots one of them. It exits 1 if the goal is missed. */
#include <stdbool.h>

#include "base/memory.h"
#include "fixed_buffer.h"
#include "plot.h"
#include "warm_auto.h"

/* Of idle time, on a day with a launch. */
#define GOAL_RATIO 0.5

enum {
    SEED_COUNT = 3,
};

static const unsigned traffic_levels[] = {1, 10, 100};
static const struct scenario plotted = {LAUNCH_RAMP, 10, 1};
static const char *const launch_names[] = {
    [LAUNCH_RAMP] = "ramp",
    [LAUNCH_STEP] = "step",
    [LAUNCH_NONE] = "none",
};

struct comparison {
    struct outcome lodge;
    struct outcome fixed;
    size_t buffer_size;
};

static void compare(struct comparison *comparison, struct scenario scenario)
{
    auto_traffic struct traffic traffic = traffic_generate(scenario);
    *comparison = (struct comparison){0};
    warm_auto_replay(&comparison->lodge, &traffic);
    comparison->buffer_size =
        fixed_buffer_search(&traffic, outcome_summarise(&comparison->lodge).p99_wait_ms);
    fixed_buffer_replay(&comparison->fixed, &traffic, comparison->buffer_size);
}

static void comparison_fini(struct comparison *comparison)
{
    outcome_fini(&comparison->lodge);
    outcome_fini(&comparison->fixed);
}

static void print_summary(struct summary summary)
{
    printf(" | %8.0f %6.2f%% %5.1f %7.1f", summary.idle_hours, summary.waited_percent,
           (double)summary.p99_wait_ms / SECOND_MS, (double)summary.longest_wait_ms / SECOND_MS);
}

/* Returns whether it meets the goal. */
static bool print_row(struct scenario scenario)
{
    struct comparison comparison;
    compare(&comparison, scenario);
    struct summary lodge = outcome_summarise(&comparison.lodge);
    struct summary fixed = outcome_summarise(&comparison.fixed);
    double ratio = lodge.idle_hours / fixed.idle_hours;
    bool is_met = scenario.launch == LAUNCH_NONE || ratio <= GOAL_RATIO;

    printf("%-6s %9u %4u", launch_names[scenario.launch], scenario.rooms_per_minute, scenario.seed);
    print_summary(lodge);
    print_summary(fixed);
    printf(" %5zu | %5.2f%s\n", comparison.buffer_size, ratio, is_met ? "" : " missed");
    fflush(stdout);
    comparison_fini(&comparison);
    return is_met;
}

static bool print_table(void)
{
    printf("%21s | %-30s | %-36s |\n", "", "warm: auto", "fixed buffer");
    printf("launch rooms/min seed |   idle h  waited p99 s worst s |   idle h  waited p99 s worst s"
           "  size | ratio\n");
    bool is_met = true;
    for (enum launch_shape launch = 0; launch < ARRAY_LENGTH(launch_names); launch++) {
        for (size_t i = 0; i < ARRAY_LENGTH(traffic_levels); i++) {
            for (unsigned seed = 1; seed <= SEED_COUNT; seed++)
                is_met &= print_row((struct scenario){launch, traffic_levels[i], seed});
        }
    }
    return is_met;
}

static bool save_plot(const char *path)
{
    FILE *out = fopen(path, "we");
    if (out == NULL)
        return false;
    struct comparison comparison;
    compare(&comparison, plotted);
    plot_write(out, &comparison.lodge, &comparison.fixed, comparison.buffer_size);
    comparison_fini(&comparison);
    bool is_written = ferror(out) == 0;
    return fclose(out) == 0 && is_written;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: lodge-bench-day PLOT.svg\n", stderr);
        return 2;
    }
    if (!save_plot(argv[1])) {
        perror(argv[1]);
        return 2;
    }
    return print_table() ? 0 : 1;
}
