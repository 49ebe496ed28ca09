#include "base/json_reader.h"

#include <string.h>

#include "base/json_quick.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* Jansson's allocator takes no context. This is set only within json_parse_in. */
static _Thread_local struct arena *current_arena;

static void *allocate(size_t size_bytes)
{
    return current_arena == NULL ? malloc(size_bytes) : arena_reserve(current_arena, size_bytes);
}

static void release(void *memory)
{
    if (current_arena == NULL)
        free(memory);
}

__attribute__((constructor)) static void set_allocator(void)
{
    json_set_alloc_funcs(allocate, release);
}

/* Given an opening quote, returns the closing one, or `end`. */
static const char *string_end(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++) {
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return at;
}

static bool nests_too_deep(const char *at, const char *end)
{
    for (int depth = 0; at < end; at++) {
        if (*at == '"' && (at = string_end(at, end)) == end)
            break;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > JSON_MAX_DEPTH)
            return true;
    }
    return false;
}

json_t *json_parse(const char *text, size_t length, struct error *err)
{
    size_t mark_length = sizeof(byte_order_mark) - 1;
    if (length >= mark_length && memcmp(text, byte_order_mark, mark_length) == 0) {
        text += mark_length;
        length -= mark_length;
    }
    if (length == 0) {
        error_write(err, "not JSON: it is empty");
        return NULL;
    }
    json_t *value = json_quick_parse(text, length, JSON_MAX_DEPTH);
    if (value != NULL)
        return value;
    /* Jansson skips one that follows a number or a word, and text that is kept would end there. */
    const char *nul = memchr(text, '\0', length);
    if (nul != NULL) {
        error_write(err, "not JSON: byte %td is NUL", nul - text + 1);
        return NULL;
    }
    if (nests_too_deep(text, text + length)) {
        error_write(err, "JSON is nested deeper than the limit of %d levels", JSON_MAX_DEPTH);
        return NULL;
    }

    json_error_t failure;
    value = json_loadb(text, length, JSON_READ_FLAGS, &failure);
    if (value == NULL && (json_error_code(&failure) == json_error_null_character ||
                          json_error_code(&failure) == json_error_null_byte_in_key))
        error_write(err, "JSON text may not hold \\u0000 (line %d, column %d)", failure.line,
                    failure.column);
    else if (value == NULL)
        error_write(err, "not JSON: %s (line %d, column %d)", failure.text, failure.line,
                    failure.column);
    return value;
}

json_t *json_parse_in(struct arena *arena, const char *text, size_t length, struct error *err)
{
    current_arena = arena;
    json_t *value = json_parse(text, length, err);
    current_arena = NULL;
    return value;
}

bool json_to_int(const json_t *value, int64_t min, int64_t max, int64_t *number)
{
    double real = json_number_value(value);
    if (!json_is_number(value) || real < (double)MAX(min, -JSON_MAX_INT) ||
        real > (double)MIN(max, JSON_MAX_INT) || real != (double)(int64_t)real)
        return false;
    *number = (int64_t)real;
    return true;
}

const char *json_get_string(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text == NULL ? fallback : text;
}

int64_t json_get_int(const json_t *object, const char *key, int64_t fallback)
{
    int64_t number;
    return json_to_int(json_object_get(object, key), INT64_MIN, INT64_MAX, &number) ? number
                                                                                    : fallback;
}

uint64_t json_get_count(const json_t *object, const char *key)
{
    int64_t number = 0;
    json_to_int(json_object_get(object, key), 0, INT64_MAX, &number);
    return (uint64_t)number;
}

bool json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool is_space(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* Returns the comma or brace that ends the value at `at`. */
static const char *value_end(const char *at, const char *end)
{
    for (int depth = 0; at < end; at++) {
        if (*at == '"' && (at = string_end(at, end)) == end)
            break;
        if (depth == 0 && (*at == ',' || *at == '}'))
            break;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
    return at;
}

/* `quoted` includes its quotes, and may spell the key with escapes. */
static bool spells(const char *quoted, size_t length, const char *key)
{
    if (memchr(quoted, '\\', length) == NULL)
        return length == strlen(key) + 2 && memcmp(quoted + 1, key, length - 2) == 0;
    auto_json json_t *decoded = json_loadb(quoted, length, JSON_DECODE_ANY, NULL);
    return json_is_string(decoded) && strcmp(json_string_value(decoded), key) == 0;
}

struct json_span json_member_span(const char *text, size_t length, const char *key)
{
    const char *end = text + length;
    struct json_span found = {0};

    /* The last of several members with one key wins, as it does in the parsed tree. */
    for (const char *at = text; (at = memchr(at, '"', (size_t)(end - at))) != NULL;) {
        const char *key_end = string_end(at, end);
        const char *start = memchr(key_end, ':', (size_t)(end - key_end));
        if (start == NULL)
            break;
        const char *stop = value_end(++start, end);
        if (spells(at, (size_t)(key_end + 1 - at), key)) {
            while (start < stop && is_space(*start))
                start++;
            found = (struct json_span){.text = start, .length = (size_t)(stop - start)};
            while (found.length > 0 && is_space(start[found.length - 1]))
                found.length--;
        }
        at = stop;
    }
    return found;
}
