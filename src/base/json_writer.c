#include "base/json_writer.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static void append_escape(struct buffer *out, unsigned char byte)
{
    if (byte == '"' || byte == '\\')
        buffer_append(out, (char[]){'\\', (char)byte}, 2);
    else if (byte == '\n')
        buffer_append_text(out, "\\n");
    else
        buffer_format(out, "\\u%04x", byte < 0x80 ? byte : 0xfffdU);
}

static void append_quoted(struct buffer *out, const char *text, size_t length)
{
    buffer_append_char(out, '"');
    size_t copied = 0;
    for (size_t at = 0; at < length;) {
        unsigned char byte = (unsigned char)text[at];
        size_t step = byte >= 0x80 ? utf8_character_length(text + at, length - at)
                                   : byte >= 0x20 && byte != '"' && byte != '\\';
        at += step;
        if (step == 0) {
            buffer_append(out, text + copied, at - copied);
            append_escape(out, byte);
            copied = ++at;
        }
    }
    buffer_append(out, text + copied, length - copied);
    buffer_append_char(out, '"');
}

/* A value never ends in one of these, so the last byte tells whether a comma is due. A newline
 * starts a new document, for files of one value a line. */
static void begin_value(struct buffer *out, const char *key)
{
    int last = out->length == 0 ? '\n' : (unsigned char)out->data[out->length - 1];
    if (last != '{' && last != '[' && last != '\n')
        buffer_append_char(out, ',');
    if (key != NULL) {
        append_quoted(out, key, strlen(key));
        buffer_append_char(out, ':');
    }
}

void json_open_object(struct buffer *out, const char *key)
{
    begin_value(out, key);
    buffer_append_char(out, '{');
}

void json_close_object(struct buffer *out)
{
    buffer_append_char(out, '}');
}

void json_open_array(struct buffer *out, const char *key)
{
    begin_value(out, key);
    buffer_append_char(out, '[');
}

void json_close_array(struct buffer *out)
{
    buffer_append_char(out, ']');
}

void json_put_bytes(struct buffer *out, const char *key, const char *text, size_t length)
{
    begin_value(out, key);
    append_quoted(out, length == 0 ? "" : text, length);
}

void json_put_string(struct buffer *out, const char *key, const char *text)
{
    if (text == NULL)
        json_put_null(out, key);
    else
        json_put_bytes(out, key, text, strlen(text));
}

void json_put_strings(struct buffer *out, const char *key, const char *const *texts, size_t count)
{
    json_open_array(out, key);
    for (size_t i = 0; i < count; i++)
        json_put_string(out, NULL, texts[i]);
    json_close_array(out);
}

void json_put_int(struct buffer *out, const char *key, int64_t value)
{
    char digits[sizeof("-9223372036854775808")];
    char *end = digits + sizeof(digits);
    char *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        *--start = '-';

    begin_value(out, key);
    buffer_append(out, start, (size_t)(end - start));
}

void json_put_int_or_null(struct buffer *out, const char *key, int64_t value)
{
    if (value < 0)
        json_put_null(out, key);
    else
        json_put_int(out, key, value);
}

void json_put_bool(struct buffer *out, const char *key, bool value)
{
    json_put_raw(out, key, value ? "true" : "false");
}

void json_put_null(struct buffer *out, const char *key)
{
    json_put_raw(out, key, NULL);
}

void json_put_time(struct buffer *out, const char *key, int64_t wall_ms)
{
    json_put_string(out, key, wall_ms == 0 ? NULL : timestamp_of(wall_ms).text);
}

void json_put_raw(struct buffer *out, const char *key, const char *json)
{
    begin_value(out, key);
    buffer_append_text(out, json == NULL ? "null" : json);
    /* A newline at the end would pass for the start of a new document. */
    while (out->length > 0 && out->data[out->length - 1] == '\n')
        buffer_truncate(out, out->length - 1);
}
