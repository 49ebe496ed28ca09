/* Timings, and what is made of them. */
#pragma once

#include <stddef.h>

enum {
    /* These fill caches, and are left out of the figures. */
    WARM_UP_ROUNDS = 5,
    ROUNDS = WARM_UP_ROUNDS + 101,
};

struct samples {
    double took_ms[ROUNDS];
};

/* The time that this share of the rounds stayed within: 0.5 gives the median. */
double samples_quantile_ms(const struct samples *samples, double share);

double now_ms(void);
/* Lets the last step's clean-up finish, so that each timing starts on an idle machine. */
void rest(void);
