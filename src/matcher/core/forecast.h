/* `warm: auto`: how many warm servers a pool needs so that rooms seldom wait.
 *
 * Each server that a room takes is replaced at once, and the replacement is ready one start time
 * later. So a room waits only if more rooms arrive within one start time than the pool has warm
 * servers, and the size that makes this rare is a quantile of a Poisson distribution.
 */
#pragma once

#include <stdint.h>

/* Zeroed has seen nothing. */
struct forecast {
    int64_t start_ms; /* how long a server takes to become ready; 0 if that is not known */
    /* Arrivals, each fading with age: one sum follows a spike, the other remembers the trend. */
    double quick_sum;
    double steady_sum;
    int64_t summed_at_ms;
};

/* `shrink_after_ms` is the manifest's, and sets how long demand is remembered. */
void forecast_note_arrival(struct forecast *forecast, int64_t now_ms, int64_t shrink_after_ms);
/* Adds the other's arrivals. Each keeps its own start time. */
void forecast_absorb(struct forecast *forecast, const struct forecast *other, int64_t now_ms,
                     int64_t shrink_after_ms);
void forecast_note_start(struct forecast *forecast, int64_t start_ms);
uint32_t forecast_target(const struct forecast *forecast, int64_t now_ms, int64_t shrink_after_ms);
