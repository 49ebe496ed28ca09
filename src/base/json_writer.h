/* Writes JSON straight into a buffer, which is several times quicker than building a tree.
 *
 * Commas are put in as needed. `key` is NULL for an item of an array and for the outermost value.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

void json_open_object(struct buffer *out, const char *key);
void json_close_object(struct buffer *out);
void json_open_array(struct buffer *out, const char *key);
void json_close_array(struct buffer *out);

/* NULL is written as null, and a byte that is not UTF-8 as U+FFFD. */
void json_put_string(struct buffer *out, const char *key, const char *text);
void json_put_bytes(struct buffer *out, const char *key, const char *text, size_t length);
void json_put_strings(struct buffer *out, const char *key, const char *const *texts, size_t count);
void json_put_int(struct buffer *out, const char *key, int64_t value);
/* For values where a negative number stands for "unknown": writes null for those. */
void json_put_int_or_null(struct buffer *out, const char *key, int64_t value);
void json_put_bool(struct buffer *out, const char *key, bool value);
void json_put_null(struct buffer *out, const char *key);
/* RFC 3339; 0 is written as null. */
void json_put_time(struct buffer *out, const char *key, int64_t wall_ms);
/* `json` is already valid JSON text. NULL is written as null. */
void json_put_raw(struct buffer *out, const char *key, const char *json);
