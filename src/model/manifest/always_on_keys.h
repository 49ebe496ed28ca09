/* The `always_on` key. */
#pragma once

#include "model/manifest/field.h"

/* Needs the manifest's profiles. */
bool always_on_key_read(struct reading *reading, struct field field);
