/* Proving a release: a trial server must become ready, and every cluster that is in touch must have
 * fetched the build or failed to. Only then does it go on to its rollout. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

enum {
    /* Long enough for a cluster that was started with the matcher to join. */
    TRIAL_CLUSTER_WAIT_MS = 3 * SECOND_MS,
    /* A trial has no match to finish, and a deploy waits for it. */
    TRIAL_MAX_GRACE_MS = 2 * SECOND_MS,
};

/* Zeroed, but for the build, is a plain deploy. */
struct deploy {
    const char *build;
    enum release_goal goal;
    uint32_t canary_share;
    const char *tag; /* to give it once it has proved itself; or NULL */
};

/* Makes the release, and its app if need be. The manifest is freed if it is denied. */
struct release *trial_begin_take(struct core *core, struct manifest *manifest,
                                 const struct deploy *deploy, const char *actor,
                                 struct denial *denial);
/* For a proving release that was loaded. */
void trial_resume(struct core *core, struct release *release);
/* Takes a proving release as far as it can go now. */
void trial_advance(struct core *core, struct release *release);
/* Its trial server is gone or out of reach, and the release lets go of it. */
void trial_end(struct core *core, struct release *release, const struct ending *end,
               const char *log_tail);
/* The trial server's cluster is silent, so the release tries another if there is one. */
void trial_fall_silent(struct core *core, struct server *server);

/* Whether the release is waiting for that cluster to fetch its build. */
bool trial_waits_for(const struct release *release, const struct cluster *cluster);
