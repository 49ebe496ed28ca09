/* Why the core turned a request down. */
#pragma once

#include "base/error.h"

enum denial_code {
    DENIED_INVALID,
    DENIED_NO_APP,
    DENIED_NO_LIVE_RELEASE,
    DENIED_UNKNOWN_RELEASE,
    DENIED_UNKNOWN_PROFILE,
    DENIED_UNKNOWN_REGION,
    DENIED_NOTHING_TO_ROLL_BACK,
    DENIED_QUEUE_FULL,
};

struct denial {
    enum denial_code code;
    struct error err;
};

/* Is NULL, so that `return deny(...)` fails a caller that returns a pointer. */
#define deny(denial, denial_code, ...) \
    ((denial)->code = (denial_code), error_write(&(denial)->err, __VA_ARGS__), NULL)
