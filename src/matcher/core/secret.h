/* Values that a manifest names but must not hold. They belong to an app's name, so that they can be
 * set before its first deploy. */
#pragma once

#include "matcher/core/state.h"

/* NULL if it is not set. */
const struct secret_value *secret_find(const struct core *core, const char *app, const char *name);

struct secret_value *secret_add(struct core *core, const struct secret_row *row);
/* A `value` of NULL deletes it. */
void secret_set(struct core *core, const char *app, const char *name, const char *value,
                const char *actor);
void secret_free(struct core *core, struct secret_value *secret);
