/* An error is a sentence for a person, which gathers context on its way up. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

enum {
    ERROR_MESSAGE_BYTES = 1024,
};

struct error {
    int number; /* the errno behind it, or 0 */
    char message[ERROR_MESSAGE_BYTES];
};

PRINTF_LIKE(2) void error_write(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_write_errno(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_write_context(struct error *err, const char *format, ...);

static inline bool error_failed(void)
{
    return false;
}

/* Each is false, so that `return error_set(err, ...)` fails the caller. */
#define error_set(...) (error_write(__VA_ARGS__), error_failed())
/* "what we tried: strerror(errno)" */
#define error_errno(...) (error_write_errno(__VA_ARGS__), error_failed())
/* "context: the message so far" */
#define error_wrap(...) (error_write_context(__VA_ARGS__), error_failed())

/* Whether the cause was a full disk or quota. */
bool error_is_disk_full(const struct error *err);
