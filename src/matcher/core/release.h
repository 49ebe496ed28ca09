/* Releases: each is proved by a trial server, and goes live only if that became ready. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

enum {
    /* Long enough for a cluster that was started with the matcher to join. */
    TRIAL_CLUSTER_WAIT_MS = 3 * SECOND_MS,
    /* A trial has no match to finish, and a deploy waits for it. */
    TRIAL_MAX_GRACE_MS = 2 * SECOND_MS,
};

/* The row's number is the app's next. */
struct release *release_add_take(struct core *core, struct app *app, const struct release_row *row,
                                 struct manifest *manifest);
struct release *release_create_take(struct core *core, struct manifest *manifest, const char *build,
                                    const char *actor);

/* A release that has proved itself, by number; 0 is the live one. */
struct release *release_require(const struct app *app, uint32_t number, struct denial *denial);
struct release *release_roll_back(struct core *core, struct app *app, uint32_t number,
                                  const char *actor, struct denial *denial);

/* Queues a proving release for a cluster to take its trial. */
void release_await_trial(struct core *core, struct release *release);
/* Starts its trial, if there is capacity. */
void release_try_trial(struct core *core, struct release *release);
/* Its trial is gone or out of reach, and the release lets go of it. */
void release_end_trial(struct core *core, struct release *release, const struct ending *end,
                       const char *log_tail);

void release_free(struct core *core, struct release *release);
