#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 128,
};

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + 1;
    if (buffer->data == NULL || needed > buffer->capacity) {
        buffer->capacity = MAX(needed, MAX(buffer->capacity * 2, SMALLEST_CAPACITY));
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void buffer_advance(struct buffer *buffer, size_t length)
{
    assert(buffer->length + length < buffer->capacity);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    char *space = buffer_reserve(buffer, length);
    if (length > 0)
        memcpy(space, bytes, length);
    buffer_advance(buffer, length);
}

void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_char(struct buffer *buffer, char character)
{
    *buffer_reserve(buffer, 1) = character;
    buffer_advance(buffer, 1);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 0;;) {
        char *space = buffer_reserve(buffer, needed);
        size_t space_bytes = buffer->capacity - buffer->length;

        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(space, space_bytes, format, arguments);
        va_end(arguments);

        needed = (size_t)MAX(length, 0);
        if (needed < space_bytes) {
            buffer_advance(buffer, needed);
            return;
        }
    }
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    assert(length <= buffer->length);
    if (length == 0)
        return;
    buffer->length -= length;
    memmove(buffer->data, buffer->data + length, buffer->length + 1);
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
    assert(length <= buffer->length);
    buffer->length = length;
    if (buffer->data != NULL)
        buffer->data[length] = '\0';
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data == NULL ? "" : buffer->data;
}

char *buffer_take(struct buffer *buffer)
{
    buffer_reserve(buffer, 0);
    char *data = buffer->data;
    *buffer = (struct buffer){0};
    return data;
}

void buffer_fini(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
