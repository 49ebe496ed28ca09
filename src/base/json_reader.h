/* Reads JSON at the borders, through Jansson. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum {
    JSON_MAX_DEPTH = 64,
};

/* The largest whole number that every JSON reader keeps exactly. */
#define JSON_MAX_INT ((INT64_C(1) << 53) - 1)

#define auto_json __attribute__((cleanup(json_decrefp)))

/* Parses any JSON value, after an optional byte order mark; NULL on failure. Every number becomes
 * a real, so that one past 2^63 in a user's data is no error: read whole ones with json_to_int. */
json_t *json_parse(const char *text, size_t length, struct error *err);
/* The same, for what is parsed very often. The tree goes with the arena, and must not be changed
 * or released. */
json_t *json_parse_in(struct arena *arena, const char *text, size_t length, struct error *err);

/* False unless `value` is a whole number from `min` to `max`. */
bool json_to_int(const json_t *value, int64_t min, int64_t max, int64_t *number);

/* Lenient getters, for our own messages. A member that is missing or of another type, or an
 * `object` that is NULL, gives the fallback. */
const char *json_get_string(const json_t *object, const char *key, const char *fallback);
int64_t json_get_int(const json_t *object, const char *key, int64_t fallback);
/* For what cannot be negative; the fallback is 0. */
uint64_t json_get_count(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);

struct json_span {
    const char *text; /* NULL if there is no such member */
    size_t length;
};

/* The exact text of one member's value, in an object that json_parse has accepted. Jansson would
 * respell its numbers. */
struct json_span json_member_span(const char *text, size_t length, const char *key);
