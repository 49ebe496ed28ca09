#include "matcher/core/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

/* Standard deviations of margin. More than a Poisson quantile would take, because the rate is only
 * estimated; bench/day shows that under one room in 100 waits. */
#define MARGIN 2.9
/* Below this much of one arrival, demand is over and the pool may empty. */
#define FORGOTTEN_SUM 0.3

enum {
    QUICK_MIN_WINDOW_MS = 2 * SECOND_MS,
    STEADY_WINDOWS = 10, /* in units of shrink_after */
    START_SMOOTHING = 5,
};

static double quick_window_ms(const struct forecast *forecast)
{
    return (double)MAX(forecast->start_ms, QUICK_MIN_WINDOW_MS);
}

static double steady_window_ms(const struct forecast *forecast, int64_t shrink_after_ms)
{
    return fmax((double)(STEADY_WINDOWS * shrink_after_ms), quick_window_ms(forecast));
}

static struct forecast faded(const struct forecast *forecast, int64_t now_ms,
                             int64_t shrink_after_ms)
{
    double age_ms = (double)(now_ms - forecast->summed_at_ms);
    struct forecast now = *forecast;
    now.quick_sum *= exp(-age_ms / quick_window_ms(forecast));
    now.steady_sum *= exp(-age_ms / steady_window_ms(forecast, shrink_after_ms));
    now.summed_at_ms = now_ms;
    return now;
}

void forecast_note_arrival(struct forecast *forecast, int64_t now_ms, int64_t shrink_after_ms)
{
    *forecast = faded(forecast, now_ms, shrink_after_ms);
    forecast->quick_sum++;
    forecast->steady_sum++;
}

void forecast_absorb(struct forecast *forecast, const struct forecast *other, int64_t now_ms,
                     int64_t shrink_after_ms)
{
    struct forecast theirs = faded(other, now_ms, shrink_after_ms);
    *forecast = faded(forecast, now_ms, shrink_after_ms);
    /* As rates, since the quick window follows the start time. */
    forecast->quick_sum += theirs.quick_sum / quick_window_ms(other) * quick_window_ms(forecast);
    forecast->steady_sum += theirs.steady_sum;
}

void forecast_note_start(struct forecast *forecast, int64_t start_ms)
{
    if (forecast->start_ms == 0)
        forecast->start_ms = MAX(start_ms, 1);
    else
        forecast->start_ms += (MAX(start_ms, 1) - forecast->start_ms) / START_SMOOTHING;
}

uint32_t forecast_target(const struct forecast *forecast, int64_t now_ms, int64_t shrink_after_ms)
{
    struct forecast now = faded(forecast, now_ms, shrink_after_ms);
    if (now.steady_sum < FORGOTTEN_SUM)
        return 0;
    /* The pool grows just as a room arrives, and one room alone is no sign of a spike. */
    double per_ms = fmax((now.quick_sum - 1) / quick_window_ms(&now),
                         now.steady_sum / steady_window_ms(&now, shrink_after_ms));
    double expected = per_ms * (double)now.start_ms;
    return (uint32_t)fmin(ceil(expected + MARGIN * sqrt(expected) + 0.5), UINT32_MAX);
}
