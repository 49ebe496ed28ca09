/* How many warm servers a pool should have: by `lodge scale`, else by its manifest. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

struct warm_rule scale_rule(const struct release *release, const struct profile *profile,
                            const struct region *region);
/* 0 for a release that is not serving. */
size_t scale_target(const struct pool *pool, int64_t now_ms);

/* NULL if the row makes no sense. */
struct scale *scale_add(struct app *app, const struct scale_row *row, struct error *err);
/* `region` is NULL for all. A `rule` of NULL removes the override. */
bool scale_set(struct core *core, struct app *app, const char *profile, const char *region,
               const struct warm_rule *rule, const char *actor, struct denial *denial);
void scale_free(struct scale *scale);
