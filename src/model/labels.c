#include "model/labels.h"

#include <string.h>

#include "base/json_writer.h"

static bool write_labels(struct buffer *text, json_t *object, struct error *err)
{
    if (!json_is_object(object) || json_object_size(object) > LABELS_MAX)
        return error_set(err, "labels must be an object of at most %d strings", LABELS_MAX);

    json_open_object(text, NULL);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (*key == '\0' || strlen(key) > LABEL_KEY_MAX_BYTES)
            return error_set(err, "a label's key must have 1 to %d bytes", LABEL_KEY_MAX_BYTES);
        if (!json_is_string(value) || json_string_length(value) > LABEL_VALUE_MAX_BYTES)
            return error_set(err, "the label `%s` must be a string of at most %d bytes", key,
                             LABEL_VALUE_MAX_BYTES);
        json_put_string(text, key, json_string_value(value));
    }
    json_close_object(text);
    return true;
}

const char *labels_read(struct arena *arena, json_t *object, struct error *err)
{
    auto_buffer struct buffer text = {0};
    return write_labels(&text, object, err) ? arena_string(arena, text.data) : NULL;
}

/* We wrote the text, so a value has only one spelling in it. */
bool labels_have(const char *labels, const char *key, const char *value)
{
    struct json_span span = json_member_span(labels, strlen(labels), key);
    auto_buffer struct buffer spelling = {0};
    json_put_string(&spelling, NULL, value);
    return span.length == spelling.length && memcmp(span.text, spelling.data, span.length) == 0;
}
