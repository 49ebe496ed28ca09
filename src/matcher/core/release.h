/* Releases, and the tags that name them. trial.h proves one, and rollout.h puts it to use. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

/* Live, the canary, or tagged: it keeps warm servers, and is not drained. */
static inline bool release_is_serving(const struct release *release)
{
    return release->row.state == RELEASE_LIVE || release->row.state == RELEASE_CANARY ||
           (release->row.state == RELEASE_RETIRED && release->tag_count > 0);
}

/* One that has proved itself, by number; 0 is the live one. */
struct release *release_require(const struct app *app, uint32_t number, struct denial *denial);
/* Whether every secret that its env names is set. */
bool release_check_secrets(const struct core *core, const struct manifest *manifest,
                           struct denial *denial);
/* A serving or proving release whose env names the secret, or NULL. */
const struct release *release_find_secret_user(const struct app *app, const char *secret);

/* The row's number is the app's next. */
struct release *release_add_take(struct app *app, const struct release_row *row,
                                 struct manifest *manifest);
void release_add_event(struct core *core, const struct release *release, const char *type,
                       const char *actor, const char *message);
void release_free(struct core *core, struct release *release);

struct tag *tag_find(const struct app *app, const char *name);
struct tag *tag_add(struct release *release, const struct tag_row *row);
void tag_free(struct tag *tag);
