/* The `login` key. */
#pragma once

#include "model/manifest/field.h"

/* What a manifest without it means. */
void login_keys_set_defaults(struct manifest *manifest);

bool login_key_read(struct reading *reading, struct field field);
