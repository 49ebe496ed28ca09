/* Cuts what a game prints into lines of plain text, in constant memory.
 *
 * Colour codes, other escape sequences and control characters but the tab are dropped. A carriage
 * return ends a line as a newline does, and the two together end only one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

struct line {
    const char *text; /* ends in a NUL */
    size_t length;
    /* `text`, behind the pieces of the same line that lines_flush gave out before it. */
    const char *whole;
    int64_t wall_ms; /* when the first byte of `text` was printed */
};

enum escape_state {
    ESCAPE_NONE,
    ESCAPE_BEGUN,
    ESCAPE_CONTROL_SEQUENCE, /* ESC [ */
    ESCAPE_STRING,           /* ESC ], such as a window's title */
};

/* Set `on_line` and `context`, and zero the rest. */
struct lines {
    /* Returns whether it acted on the line, which is then no part of a later `whole`. */
    bool (*on_line)(const struct line *line, void *context);
    void *context;

    struct buffer text;
    size_t given_length;
    int64_t began_ms;
    bool is_line_given; /* so the newline that ends it is no empty line */
    enum escape_state escape;
};

/* A line longer than SERVER_LOG_MAX_LINE_BYTES is split between two characters. */
void lines_feed(struct lines *lines, const char *bytes, size_t length, int64_t wall_ms);
/* Whether there is text that waits for its newline. */
bool lines_have_partial(const struct lines *lines);
/* Gives out that text now. */
void lines_flush(struct lines *lines);
void lines_fini(struct lines *lines);
