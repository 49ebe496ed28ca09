/* Patterns for lines of a game's log. */
#pragma once

#include "base/error.h"

enum {
    PATTERN_MAX_BYTES = 1024,
};

/* Whether it is a POSIX extended regular expression that is cheap to compile and to run.
 * `effort` starts at 0 and adds up over one manifest's patterns, which are bounded together. */
bool pattern_check(const char *pattern, size_t *effort, struct error *err);
