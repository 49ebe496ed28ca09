/* Timers use the monotonic clock; only what is stored or shown uses the wall clock. */
#pragma once

#include <stdint.h>

enum {
    SECOND_MS = 1000,
    MINUTE_MS = 60 * SECOND_MS,
    HOUR_MS = 60 * MINUTE_MS,
    DAY_MS = 24 * HOUR_MS,
};

/* One moment on both clocks, for code that is handed its time. */
struct instant {
    int64_t monotonic_ms;
    int64_t wall_ms;
};

int64_t clock_monotonic_ms(void);
int64_t clock_wall_ms(void);
struct instant clock_now(void);

struct timestamp {
    char text[sizeof("2026-01-02T03:04:05.678Z")];
};

/* RFC 3339, in UTC. */
struct timestamp timestamp_of(int64_t wall_ms);
