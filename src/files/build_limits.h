/* How large a build may be. docs/builds.md states each of these. */
#pragma once

#include <errno.h>

#include "base/error.h"
#include "base/units.h"

#define BUILD_MAX_BYTES (64 * GIB)

enum {
    BUILD_MAX_ENTRIES = 1000000,
    INDEX_MAX_BYTES = 256 * MIB,
    PATH_MAX_BYTES = 4095,
    PATH_MAX_DEPTH = 128,
    FILE_NAME_MAX_BYTES = 255,
    /* Of xz, whose presets go up to 64 MiB. */
    DICTIONARY_MAX_BYTES = 256 * MIB,

    /* What one request may name or carry. */
    BATCH_MAX_CHUNKS = 16384,
    BATCH_MAX_BYTES = 64 * MIB,
};

/* As error_set, for input that is well formed but over a limit. */
#define error_limit(err, ...) (error_write(err, __VA_ARGS__), (err)->number = E2BIG, error_failed())
