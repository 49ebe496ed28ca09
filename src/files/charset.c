#include "files/charset.h"

#include <iconv.h>
#include <stdint.h>

enum {
    UTF8_MAX_BYTES = 4,
};

bool charset_decode(struct buffer *out, const char *charset, const char *bytes, size_t length)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return false;

    size_t space_bytes = UTF8_MAX_BYTES * length;
    char *start = buffer_reserve(out, space_bytes);
    char *end = start;
    char *input = (char *)bytes;
    bool is_valid = iconv(converter, &input, &length, &end, &space_bytes) != (size_t)-1;
    iconv_close(converter);
    buffer_advance(out, is_valid ? (size_t)(end - start) : 0);
    return is_valid;
}
