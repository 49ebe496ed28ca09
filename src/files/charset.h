/* Text from Windows that is not UTF-8. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the text as UTF-8. False, with nothing appended, if it is not valid in `charset`. */
bool charset_decode(struct buffer *out, const char *charset, const char *bytes, size_t length);
