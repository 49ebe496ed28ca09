#include "traffic.h"

#include <math.h>

#include "base/heap.h"
#include "base/memory.h"

/* The evening has four times the traffic of the morning. */
#define WAVE_SWING 0.6
#define LAUNCH_FACTOR 10.0

enum {
    WAVE_PEAK_MS = 20 * HOUR_MS,
    LAUNCH_MS = 17 * HOUR_MS,
    RAMP_MS = 10 * MINUTE_MS,
    FADE_FROM_MS = LAUNCH_MS + HOUR_MS,
    FADE_MS = 2 * HOUR_MS,
    SHORTEST_MATCH_MS = 5 * MINUTE_MS,
    LONGEST_MATCH_MS = 15 * MINUTE_MS,
};

static double launch_factor(enum launch_shape launch, double at_ms)
{
    if (launch == LAUNCH_NONE || at_ms < LAUNCH_MS)
        return 1;
    double risen = launch == LAUNCH_STEP ? 1 : fmin((at_ms - LAUNCH_MS) / RAMP_MS, 1);
    double left = fmax(1 - (at_ms - FADE_FROM_MS) / FADE_MS, 0);
    return 1 + (LAUNCH_FACTOR - 1) * fmin(risen, left);
}

static double wave_factor(double at_ms)
{
    return 1 + WAVE_SWING * cos(2 * M_PI * (at_ms - WAVE_PEAK_MS) / DAY_MS);
}

/* Draws arrivals at the highest rate, and keeps each in proportion to the rate at its time. */
struct traffic traffic_generate(struct scenario scenario)
{
    unsigned short random[3] = {0x330e, (unsigned short)scenario.seed, 0};
    double top_factor = (1 + WAVE_SWING) * LAUNCH_FACTOR;
    double gap_ms = MINUTE_MS / (scenario.rooms_per_minute * top_factor);

    struct traffic traffic = {0};
    size_t capacity = 0;
    double at_ms = 0;
    while ((at_ms -= gap_ms * log(1 - erand48(random))) < DAY_MS) {
        double factor = wave_factor(at_ms) * launch_factor(scenario.launch, at_ms);
        double extra_ms = erand48(random) * (LONGEST_MATCH_MS - SHORTEST_MATCH_MS);
        if (erand48(random) * top_factor >= factor)
            continue;
        traffic.arrivals =
            memory_grow(traffic.arrivals, &capacity, traffic.count, sizeof(*traffic.arrivals));
        traffic.arrivals[traffic.count++] =
            (struct arrival){(int64_t)at_ms, SHORTEST_MATCH_MS + (int64_t)extra_ms};
    }
    return traffic;
}

void traffic_fini(struct traffic *traffic)
{
    free(traffic->arrivals);
}

int64_t traffic_arrival_ms(const struct traffic *traffic, size_t index)
{
    return index < traffic->count ? traffic->arrivals[index].at_ms : NEVER;
}
