/* The keys that say how many servers to keep, and what each needs of a machine. */
#pragma once

#include "model/manifest/field.h"

enum {
    SERVERS_MAX = 1000 * 1000,
};

/* These fill reading->profile. */
bool warm_key_read(struct reading *reading, struct field field);
bool min_warm_key_read(struct reading *reading, struct field field);
bool resources_key_read(struct reading *reading, struct field field);

/* Whether they could ever ask for a server. */
bool warm_rules_keep_any(const struct warm_rules *rules);
