/* The `env` key: names and values, or a list of NAME=VALUE. */
#pragma once

#include "model/manifest/field.h"

enum {
    ENV_MAX_VARIABLES = 1024,
};

/* Adds to what the profile has inherited, replacing variables of the same name. */
bool env_read(struct reading *reading, struct field field);
