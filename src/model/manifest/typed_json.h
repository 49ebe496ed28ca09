/* Part of a document as JSON text, for a game to read. */
#pragma once

#include "base/buffer.h"
#include "model/manifest/document.h"

/* Without quotes, null, true, false and decimal numbers have those types, and a number keeps its
 * digits. Everything else is a string, also `no` and `007`. `key` is as for base/json_writer.h. */
void typed_json_write(struct buffer *out, const char *key, const struct document *document,
                      json_t *value);
