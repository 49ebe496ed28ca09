/* Keys that take one value for every region, or one for each: `2`, or `{default: 1, eu: 3}`. */
#pragma once

#include "model/manifest/field.h"

enum {
    REGIONAL_MAX_VALUES = 256,
};

/* `region` belongs to the manifest, and is NULL for the value that holds wherever none is named. */
typedef bool regional_reader(struct reading *reading, struct field value, const char *region,
                             void *context);

/* Calls `read` for each value: with a region, at most json_object_size(field.value) times. */
bool regional_read(struct reading *reading, struct field field, regional_reader *read,
                   void *context);
