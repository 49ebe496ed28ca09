/* The requests for rooms in one simulated day. Both policies are given the same ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/clock.h"

enum {
    START_MS = 20 * SECOND_MS, /* of every server */
};

/* How a launch brings ten times the usual traffic. */
enum launch_shape {
    LAUNCH_RAMP,
    LAUNCH_STEP,
    LAUNCH_NONE,
};

struct scenario {
    enum launch_shape launch;
    unsigned rooms_per_minute; /* the mean, without the launch */
    unsigned seed;
};

struct arrival {
    int64_t at_ms; /* since midnight */
    int64_t match_ms;
};

struct traffic {
    struct arrival *arrivals; /* in order */
    size_t count;
};

struct traffic traffic_generate(struct scenario scenario);
void traffic_fini(struct traffic *traffic);
#define auto_traffic __attribute__((cleanup(traffic_fini)))

/* NEVER past the last one. */
int64_t traffic_arrival_ms(const struct traffic *traffic, size_t index);
