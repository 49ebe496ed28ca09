/* Patterns for lines of a game's log. */
#pragma once

#include "base/error.h"

enum {
    PATTERN_MAX_BYTES = 1024,
};

/* Whether it is a POSIX extended regular expression that is cheap to compile and to run. */
bool pattern_check(const char *pattern, struct error *err);
