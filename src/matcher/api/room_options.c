#include "matcher/api/room_options.h"

#include "base/units.h"
#include "matcher/api/input.h"
#include "matcher/api/latencies.h"

static bool read_region_list(struct room_options *options, struct arena *arena, const json_t *list,
                             struct error *err)
{
    size_t count = json_array_size(list);
    if (!json_is_array(list) || count > ROOM_MAX_REGIONS)
        return error_set(err, "regions must be a list of at most %d names", ROOM_MAX_REGIONS);

    const char **names = arena_array(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = json_string_value(json_array_get(list, i));
        if (names[i] == NULL)
            return error_set(err, "regions must hold only names, as strings");
    }
    options->regions = names;
    options->region_count = count;
    return true;
}

/* What the caller names outranks what its players measured. */
static bool read_regions(struct room_options *options, struct call *call, struct error *err)
{
    const char *region = NULL;
    const json_t *list = input_member(call->body, "regions");
    json_t *latencies = input_member(call->body, "latencies");
    if (!input_string(call->body, "region", &region, err) ||
        (latencies != NULL && !latencies_rank(options, &call->arena, latencies, err)))
        return false;
    if (region != NULL && list != NULL)
        return error_set(err, "give region or regions, not both");

    if (region != NULL) {
        options->regions = arena_copy(&call->arena, &region, sizeof(region));
        options->region_count = 1;
    } else if (list == NULL || (json_is_array(list) && json_array_size(list) == 0)) {
        return true;
    } else if (!read_region_list(options, &call->arena, list, err)) {
        return false;
    }
    options->regions_are_hints = false;
    return true;
}

static bool read_config(struct room_options *options, struct call *call, struct error *err)
{
    if (input_member(call->body, "config") == NULL)
        return true;
    struct json_span span =
        json_member_span(call->body_text->data, call->body_text->length, "config");
    if (span.length > ROOM_CONFIG_MAX_BYTES)
        return error_set(err, "config is larger than the limit of %s",
                         size_text(ROOM_CONFIG_MAX_BYTES).text);
    options->config = arena_string_bytes(&call->arena, span.text, span.length);
    return true;
}

static bool read_labels(struct room_options *options, struct call *call, struct error *err)
{
    json_t *labels = input_member(call->body, "labels");
    if (labels == NULL)
        return true;
    if (!json_is_object(labels) || json_object_size(labels) > LABELS_MAX)
        return error_set(err, "labels must be an object of at most %d strings", LABELS_MAX);

    auto_buffer struct buffer text = {0};
    json_open_object(&text, NULL);
    const char *key;
    json_t *value;
    json_object_foreach (labels, key, value) {
        if (*key == '\0' || strlen(key) > LABEL_KEY_MAX_BYTES)
            return error_set(err, "a label's key must have 1 to %d bytes", LABEL_KEY_MAX_BYTES);
        if (!json_is_string(value) || json_string_length(value) > LABEL_VALUE_MAX_BYTES)
            return error_set(err, "the label `%s` must be a string of at most %d bytes", key,
                             LABEL_VALUE_MAX_BYTES);
        json_put_string(&text, key, json_string_value(value));
    }
    json_close_object(&text);
    options->labels = arena_string(&call->arena, text.data);
    return true;
}

bool room_options_read(struct room_options *options, struct call *call, struct error *err)
{
    const json_t *body = call->body;
    *options = (struct room_options){0};
    return input_count(body, "release", INT32_MAX, &options->release, err) &&
           input_string(body, "profile", &options->profile, err) &&
           input_bool(body, "public", &options->is_public, err) &&
           input_count(body, "max_players", ROOM_MAX_PLAYERS, &options->max_players, err) &&
           read_regions(options, call, err) && read_config(options, call, err) &&
           read_labels(options, call, err);
}
