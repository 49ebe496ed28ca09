/* The keys that say how players get into rooms. Each fills reading->manifest. */
#pragma once

#include "model/manifest/field.h"

/* What a manifest without these keys means. */
void access_keys_set_defaults(struct manifest *manifest);

bool access_key_read(struct reading *reading, struct field field);
bool tickets_key_read(struct reading *reading, struct field field);
bool matches_key_read(struct reading *reading, struct field field);
