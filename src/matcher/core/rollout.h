/* Which of an app's releases serve: the live one, a canary, and those with tags.
 *
 * One that stops serving has its idle servers stopped at once, and its busy ones drained.
 */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

enum {
    APP_MAX_TAGS = 64,
};

/* It has proved itself, and becomes what its deploy asked for. */
void rollout_begin(struct core *core, struct release *release);
/* For one that is proving, or the canary. */
void rollout_fail(struct core *core, struct release *release, const struct ending *end,
                  const char *log_tail);

/* Each returns the release that is then live. With 0, a rollback withdraws the canary if there is
 * one, and else returns to the release before; a promotion makes the canary live. */
struct release *rollout_roll_back(struct core *core, struct app *app, uint32_t number,
                                  const char *actor, struct denial *denial);
struct release *rollout_promote(struct core *core, struct app *app, uint32_t number,
                                const char *actor, struct denial *denial);

/* Whether the app can have that tag too. Either may be NULL. */
bool rollout_check_tag(const struct app *app, const char *name, struct denial *denial);
struct release *rollout_tag(struct core *core, struct app *app, const char *name, uint32_t number,
                            const char *actor, struct denial *denial);
void rollout_untag(struct core *core, struct app *app, const char *name, const char *actor);
