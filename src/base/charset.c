#include "base/charset.h"

#include <iconv.h>
#include <stdint.h>

enum {
    /* The most that one byte of another character set grows to. */
    UTF8_GROWTH = 3,
};

bool charset_decode(struct buffer *text, const char *charset, const char *bytes, size_t length)
{
    iconv_t converter = iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)bytes;
    size_t space = length * UTF8_GROWTH;
    char *start = buffer_reserve(text, space);
    char *out = start;
    bool is_whole = iconv(converter, &in, &length, &out, &space) != (size_t)-1;
    iconv_close(converter);
    buffer_advance(text, (size_t)(out - start));
    return is_whole;
}
