/* Text files as editors save them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Appends the file as UTF-8 with "\n" line ends and no byte order mark. It may be in UTF-8, UTF-16
 * or, failing those, Windows-1252. On failure `text` holds what came before the mistake. */
bool encoding_to_utf8(struct buffer *text, const char *bytes, size_t length, struct error *err);
