/* Apps. One is made by its first deploy, and lives as long as the core. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

struct app *app_find(const struct core *core, const char *name);
/* The same, with a denial in place of a missing one. */
struct app *app_require(const struct core *core, const char *name, struct denial *denial);
/* NULL if it has none of that number. */
struct release *app_release(const struct app *app, uint32_t number);

struct app *app_add(struct core *core, const struct app_row *row);
struct app *app_find_or_create(struct core *core, const char *name);
struct footprint *app_footprint(struct app *app, const struct region *region);
/* Its rooms, servers and releases go first. */
void app_free(struct core *core, struct app *app);
