/* Text in other character sets, over iconv. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends `bytes` as UTF-8. `charset` is iconv's name for it. False if a character cannot be read,
 * with all that came before it appended. */
bool charset_decode(struct buffer *text, const char *charset, const char *bytes, size_t length);
