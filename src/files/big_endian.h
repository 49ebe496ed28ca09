/* Whole numbers as the index and chunk records store them. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

static inline void big_endian_append(struct buffer *out, uint64_t value, size_t width_bytes)
{
    while (width_bytes-- > 0)
        buffer_append_char(out, (char)(value >> (8 * width_bytes)));
}

static inline uint64_t big_endian_read(const char *bytes, size_t width_bytes)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width_bytes; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}
