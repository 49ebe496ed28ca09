#include "keeper/lines.h"

#include "model/folder/server_log.h"

enum {
    ESCAPE = 0x1b,
    DELETE = 0x7f,
    UTF8_MAX_BYTES = 4,
};

static bool is_text(char byte)
{
    return ((unsigned char)byte >= ' ' && byte != DELETE) || byte == '\t';
}

static void forget_line(struct lines *lines)
{
    buffer_truncate(&lines->text, 0);
    lines->given_length = 0;
}

static void give_out(struct lines *lines)
{
    const char *whole = buffer_text(&lines->text);
    struct line line = {
        .text = whole + lines->given_length,
        .length = lines->text.length - lines->given_length,
        .whole = whole,
        .wall_ms = lines->began_ms,
    };
    lines->given_length = lines->text.length;
    lines->is_line_given = true;
    if (lines->on_line(&line, lines->context))
        forget_line(lines);
}

bool lines_have_partial(const struct lines *lines)
{
    return lines->text.length > lines->given_length;
}

void lines_flush(struct lines *lines)
{
    if (lines_have_partial(lines))
        give_out(lines);
}

/* Near the limit, a line is full as soon as a character begins that might not fit. */
static bool is_full_before(const struct lines *lines, char byte)
{
    size_t room = SERVER_LOG_MAX_LINE_BYTES - lines->text.length;
    return room == 0 || (room < UTF8_MAX_BYTES && ((unsigned char)byte & 0xc0) == 0xc0);
}

/* Returns how many bytes it took, which is at least one. */
static size_t take_text(struct lines *lines, const char *bytes, size_t length, int64_t wall_ms)
{
    if (is_full_before(lines, bytes[0])) {
        lines_flush(lines);
        forget_line(lines);
    }
    if (!lines_have_partial(lines))
        lines->began_ms = wall_ms;

    size_t room = SERVER_LOG_MAX_LINE_BYTES - lines->text.length;
    size_t limit = MIN(length, room - MIN(room, UTF8_MAX_BYTES));
    size_t count = 1;
    while (count < limit && is_text(bytes[count]))
        count++;
    buffer_append(&lines->text, bytes, count);
    return count;
}

static void end_line(struct lines *lines, char ending, int64_t wall_ms)
{
    if (ending == '\n' && !lines->is_line_given && !lines_have_partial(lines)) {
        lines->began_ms = wall_ms;
        give_out(lines);
    }
    lines_flush(lines);
    forget_line(lines);
    if (ending == '\n')
        lines->is_line_given = false;
}

static enum escape_state escape_after(enum escape_state state, char byte)
{
    if (byte == ESCAPE)
        return ESCAPE_BEGUN;
    switch (state) {
    case ESCAPE_NONE:
        break;
    case ESCAPE_BEGUN:
        if (byte == '[')
            return ESCAPE_CONTROL_SEQUENCE;
        if (byte == ']')
            return ESCAPE_STRING;
        return byte >= ' ' && byte <= '/' ? state : ESCAPE_NONE;
    case ESCAPE_CONTROL_SEQUENCE:
        return byte >= ' ' && byte <= '?' ? state : ESCAPE_NONE;
    case ESCAPE_STRING:
        return is_text(byte) ? state : ESCAPE_NONE;
    }
    return ESCAPE_NONE;
}

void lines_feed(struct lines *lines, const char *bytes, size_t length, int64_t wall_ms)
{
    for (size_t at = 0; at < length;) {
        if (lines->escape == ESCAPE_NONE && is_text(bytes[at])) {
            at += take_text(lines, bytes + at, length - at, wall_ms);
            continue;
        }
        /* A line's end also ends a sequence, so a broken one cannot swallow the log. */
        char byte = bytes[at++];
        lines->escape = escape_after(lines->escape, byte);
        if (byte == '\n' || byte == '\r')
            end_line(lines, byte, wall_ms);
    }
}

void lines_fini(struct lines *lines)
{
    buffer_fini(&lines->text);
}
