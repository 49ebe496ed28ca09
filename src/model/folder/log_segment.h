/* What the reader and the writer of a server's log share. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "model/folder/server_log.h"

enum {
    /* A line's time, and the space after it. */
    LOG_TIME_BYTES = sizeof(struct timestamp),
    LOG_STORED_LINE_MAX_BYTES = LOG_TIME_BYTES + SERVER_LOG_MAX_LINE_BYTES + 1,
};

struct log_segment_name {
    char text[sizeof(SERVER_LOG_PREFIX "18446744073709551615")];
};

static inline struct log_segment_name log_segment_name(uint64_t offset)
{
    struct log_segment_name name;
    snprintf(name.text, sizeof(name.text), SERVER_LOG_PREFIX "%" PRIu64, offset);
    return name;
}

/* How many of the bytes make up whole lines. */
static inline size_t log_whole_length(const char *bytes, size_t length)
{
    while (length > 0 && bytes[length - 1] != '\n')
        length--;
    return length;
}
