/* Apps. One is made by its first deploy, and lives as long as the core. */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/state.h"

enum {
    APP_KEY_BYTES = 32,
};

struct app *app_find(const struct core *core, const char *name);
/* The same, with a denial in place of a missing one. */
struct app *app_require(const struct core *core, const char *name, struct denial *denial);
/* NULL if it has none of that number. */
struct release *app_release(const struct app *app, uint32_t number);

/* The app's own secret key for one purpose, which never changes. */
void app_derive_key(const struct app *app, const char *purpose, unsigned char key[APP_KEY_BYTES]);

struct app *app_add(struct core *core, const struct app_row *row);
struct app *app_find_or_create(struct core *core, const char *name);
struct footprint *app_footprint(struct app *app, const struct region *region);
void app_set_hook_cursor(struct core *core, struct app *app, uint64_t event);
/* Its rooms, servers and releases go first. */
void app_free(struct core *core, struct app *app);
