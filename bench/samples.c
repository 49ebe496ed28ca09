#include "samples.h"

#include <stdlib.h>
#include <time.h>

enum {
    REST_NS = 20 * 1000 * 1000,
};

static int compare(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

double samples_quantile_ms(const struct samples *samples, double share)
{
    struct samples copy = *samples;
    double *counted = copy.took_ms + WARM_UP_ROUNDS;
    size_t count = ROUNDS - WARM_UP_ROUNDS;
    qsort(counted, count, sizeof(*counted), compare);
    return counted[(size_t)(share * (double)(count - 1))];
}

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void rest(void)
{
    nanosleep(&(struct timespec){.tv_nsec = REST_NS}, NULL);
}
