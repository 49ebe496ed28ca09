#include "base/base64.h"

#include <sodium/utils.h>

static void encode(struct buffer *text, const void *bytes, size_t length, int variant)
{
    size_t size_bytes = sodium_base64_encoded_len(length, variant);
    sodium_bin2base64(buffer_reserve(text, size_bytes), size_bytes, bytes, length, variant);
    buffer_advance(text, size_bytes - 1);
}

void base64_encode(struct buffer *text, const void *bytes, size_t length)
{
    encode(text, bytes, length, sodium_base64_VARIANT_ORIGINAL);
}

void base64url_encode(struct buffer *text, const void *bytes, size_t length)
{
    encode(text, bytes, length, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

bool base64url_decode(struct buffer *bytes, const char *text, size_t length)
{
    size_t decoded = 0;
    bool is_valid =
        sodium_base642bin((unsigned char *)buffer_reserve(bytes, length), length, text, length,
                          NULL, &decoded, NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
    buffer_advance(bytes, is_valid ? decoded : 0);
    return is_valid;
}
