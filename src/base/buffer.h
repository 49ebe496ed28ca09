/* A growing run of bytes. Zeroed is empty; once written to, `data` ends in a NUL. */
#pragma once

#include <stddef.h>

#include "base/memory.h"

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* Returns space for `extra` more bytes. Fill some of it, then call buffer_advance. */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_advance(struct buffer *buffer, size_t length);

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_char(struct buffer *buffer, char character);
PRINTF_LIKE(2) void buffer_format(struct buffer *buffer, const char *format, ...);

/* Removes bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t length);
/* Keeps the first `length` bytes, and the memory. */
void buffer_truncate(struct buffer *buffer, size_t length);

/* The contents as a string; "" when empty. */
const char *buffer_text(const struct buffer *buffer);
/* Hands the contents to the caller, who frees them, and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);

void buffer_fini(struct buffer *buffer);
#define auto_buffer __attribute__((cleanup(buffer_fini)))
