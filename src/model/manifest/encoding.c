#include "model/manifest/encoding.h"

#include <string.h>

#include "base/charset.h"
#include "base/text.h"

/* NULL for UTF-8. A file without a byte order mark starts with an ASCII character. */
static const char *guess_encoding(const char *bytes, size_t length)
{
    if (length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] != 0 && bytes[1] == 0)))
        return "UTF-16LE";
    if (length >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (bytes[0] == 0 && bytes[1] != 0)))
        return "UTF-16BE";
    if (utf8_is_valid(bytes, length))
        return NULL;
    /* One good character of several bytes makes it damaged UTF-8, which must not be respelled. */
    for (size_t at = 0; at < length; at++) {
        if (utf8_character_length(bytes + at, length - at) > 1)
            return "UTF-8";
    }
    return "WINDOWS-1252";
}

bool encoding_to_utf8(struct buffer *text, const char *bytes, size_t length, struct error *err)
{
    auto_buffer struct buffer decoded = {0};
    const char *encoding = guess_encoding(bytes, length);
    bool is_whole = true;
    if (encoding != NULL)
        is_whole = charset_decode(&decoded, encoding, bytes, length);
    else if (length > 0)
        buffer_append(&decoded, bytes, length);

    const char *at = buffer_text(&decoded);
    const char *end = at + decoded.length;
    while (text_starts_with(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    for (; at < end; at++) {
        if (*at == '\0')
            return error_set(err, "this is not a text file: it holds a zero byte");
        if (*at != '\r')
            buffer_append_char(text, *at);
        else if (at[strspn(at, "\r") > 1 ? 2 : 1] != '\n')
            buffer_append_char(text, '\n');
    }
    return is_whole || error_set(err, "a character here cannot be read; save the file as UTF-8");
}
