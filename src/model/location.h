/* A place on Earth. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/json_reader.h"

/* Zeroed is unknown. Whole numbers, so that it is stored and compared exactly. */
struct location {
    bool is_known;
    int32_t latitude_microdegrees;
    int32_t longitude_microdegrees;
};

/* Unknown unless both are within range. */
struct location location_of(double latitude, double longitude);
/* Along a great circle. Both are known. */
double location_distance_km(struct location a, struct location b);

/* {"latitude": ..., "longitude": ...} in degrees, or null. */
void location_write(struct buffer *out, const char *key, struct location location);
struct location location_read(const json_t *object);
