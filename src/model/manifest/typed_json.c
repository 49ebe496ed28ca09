#include "model/manifest/typed_json.h"

#include <string.h>
#include <strings.h>

#include "base/json_writer.h"

/* YAML allows +1 and .5, which JSON spells otherwise. */
static bool write_number(struct buffer *out, const char *key, const char *text)
{
    const char *digits = text + (*text == '+' || *text == '-');
    if (*digits == '\0' || strchr(".0123456789", *digits) == NULL)
        return false;
    auto_free char *spelling =
        string_format("%s%s%s", *text == '-' ? "-" : "", *digits == '.' ? "0" : "", digits);
    struct error ignored;
    auto_json json_t *number = json_parse(spelling, strlen(spelling), &ignored);
    if (number != NULL)
        json_put_raw(out, key, spelling);
    return number != NULL;
}

static void write_scalar(struct buffer *out, const char *key, const struct document *document,
                         const json_t *value)
{
    const char *text = json_string_value(value);
    bool is_plain = document_is_plain(document, value);
    bool is_true = strcasecmp(text, "true") == 0;
    if (document_is_null(document, value))
        json_put_null(out, key);
    else if (is_plain && (is_true || strcasecmp(text, "false") == 0))
        json_put_bool(out, key, is_true);
    else if (!is_plain || !write_number(out, key, text))
        json_put_string(out, key, text);
}

void typed_json_write(struct buffer *out, const char *key, const struct document *document,
                      json_t *value)
{
    if (json_is_string(value)) {
        write_scalar(out, key, document, value);
    } else if (json_is_array(value)) {
        json_open_array(out, key);
        for (size_t i = 0; i < json_array_size(value); i++)
            typed_json_write(out, NULL, document, json_array_get(value, i));
        json_close_array(out);
    } else {
        const char *name;
        json_t *member;
        json_open_object(out, key);
        json_object_foreach (value, name, member)
            typed_json_write(out, name, document, member);
        json_close_object(out);
    }
}
