/* The methods, as the SDKs for Unity, Unreal and Godot call them. */
#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "keeper/compat/agones/sidecar.h"
#include "net/url.h"

struct target {
    const struct agones_method *method; /* or NULL */
    const char *name;                   /* what stood for the "*" */
    bool is_path_known;
};

static void append_ascii(struct buffer *out, const struct buffer *json)
{
    for (size_t at = 0, length; at < json->length; at += length) {
        const char *bytes = json->data + at;
        length = utf8_character_length(bytes, json->length - at) ?: 1;
        uint32_t point = utf8_code_point(bytes, length);
        if (length == 1)
            buffer_append(out, bytes, 1);
        else if (point < 0x10000)
            buffer_format(out, "\\u%04x", point);
        else
            buffer_format(out, "\\u%04x\\u%04x", 0xd800 + ((point - 0x10000) >> 10),
                          0xdc00 + (point & 0x3ff));
    }
}

/* Unity decodes each piece of a watch by itself, and would break a character that spans two. */
void agones_json_write(struct buffer *out, const char *envelope, const ProtobufCMessage *message)
{
    auto_buffer struct buffer json = {0};
    if (envelope != NULL)
        json_open_object(&json, NULL);
    protobuf_to_json(&json, envelope, message);
    if (envelope != NULL)
        json_close_object(&json);
    append_ascii(out, &json);
}

void agones_rest_refuse(struct http_request *request, enum grpc_status status, const char *message)
{
    static const int http_statuses[] = {
        [GRPC_UNKNOWN] = 500,       [GRPC_INVALID_ARGUMENT] = 400,   [GRPC_NOT_FOUND] = 404,
        [GRPC_UNIMPLEMENTED] = 501, [GRPC_RESOURCE_EXHAUSTED] = 429,
    };
    auto_buffer struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_int(&out, "code", status);
    json_put_string(&out, "message", message);
    json_put_raw(&out, "details", "[]");
    json_close_object(&out);
    http_reply(request, http_statuses[status], "application/json", out.data, out.length);
}

static bool matches(const char *pattern, const char *path, struct arena *arena, const char **name)
{
    const char *star = strchr(pattern, '*');
    if (star == NULL)
        return text_equal(pattern, path);
    size_t before = (size_t)(star - pattern);
    size_t around = before + strlen(star + 1);
    if (strlen(path) <= around || strncmp(pattern, path, before) != 0 ||
        !text_ends_with(path, star + 1))
        return false;
    *name = arena_string_bytes(arena, path + before, strlen(path) - around);
    return true;
}

static struct target target_of(const struct http_request *request, struct arena *arena)
{
    struct target target = {0};
    auto_buffer struct buffer path = {0};
    if (!url_decode(&path, http_path(request), strlen(http_path(request))) ||
        !utf8_is_valid(buffer_text(&path), path.length))
        return target;
    for (const struct agones_method *method = agones_methods; method->path != NULL; method++) {
        if (!matches(method->path, buffer_text(&path), arena, &target.name))
            continue;
        target.is_path_known = true;
        if (text_equal(method->verb, http_method(request))) {
            target.method = method;
            break;
        }
    }
    return target;
}

/* A PATCH's body is the change within its request, and the body's keys are the mask. */
static json_t *wrap_change(json_t *change)
{
    static const char *const fields[] = {"name", "capacity", "values"};
    json_t *paths = json_array();
    for (size_t i = 0; i < ARRAY_LENGTH(fields); i++) {
        const json_t *value = json_object_get(change, fields[i]);
        if (value != NULL && !json_is_null(value))
            json_array_append_new(paths, json_string(fields[i]));
    }
    return json_pack("{s:o,s:{s:o}}", "change", change, "mask", "paths", paths);
}

static json_t *gather_request(struct target target, const struct buffer *body, struct error *err)
{
    const struct agones_method *method = target.method;
    bool has_body = body->length > 0 && !text_equal(method->verb, "GET");
    auto_json json_t *json = has_body ? json_parse(body->data, body->length, err) : json_object();
    if (json == NULL)
        return NULL;
    if (!json_is_object(json)) {
        error_write(err, "the body must be a JSON object");
        return NULL;
    }
    if (method->path_field != NULL)
        json_object_set_new(json, method->path_field, json_string(target.name));
    return text_equal(method->verb, "PATCH") ? wrap_change(take_pointer(&json))
                                             : take_pointer(&json);
}

static void answer(struct agones_call *call, struct http_request *request, struct target target,
                   const struct buffer *body)
{
    auto_json json_t *json = gather_request(target, body, &call->err);
    if (json != NULL)
        call->request =
            protobuf_from_json(target.method->request_type, json, call->arena, &call->err);
    if (call->request == NULL) {
        agones_rest_refuse(request, GRPC_INVALID_ARGUMENT, call->err.message);
    } else if (!agones_method_run(target.method, call)) {
        agones_rest_refuse(request, call->status, call->err.message);
    } else {
        auto_buffer struct buffer out = {0};
        agones_json_write(&out, NULL, call->reply);
        http_reply(request, 200, "application/json", out.data, out.length);
    }
}

static void route(struct sidecar *sidecar, struct http_request *request, const struct buffer *body)
{
    auto_arena struct arena arena = {0};
    struct target target = target_of(request, &arena);
    if (target.method == NULL)
        agones_rest_refuse(request, target.is_path_known ? GRPC_UNIMPLEMENTED : GRPC_NOT_FOUND,
                           arena_format(&arena, "Lodge does not serve %s %s", http_method(request),
                                        http_path(request)));
    else if (target.method->flow == AGONES_WATCH)
        agones_watch_rest(sidecar, request);
    else if (target.method->flow == AGONES_PINGS && body->length == 0)
        http_reply(request, 400, NULL, NULL, 0); /* a stream of no pings */
    else
        answer(&(struct agones_call){sidecar, &arena}, request, target, body);
}

static void on_body(struct http_request *request, enum http_body_result result,
                    const struct buffer *body, void *context)
{
    struct sidecar *sidecar = context;
    if (sidecar->http == NULL) {
        http_abort(request);
    } else if (result == HTTP_BODY_TOO_LARGE) {
        auto_free char *why =
            string_format("a body may have at most %s", size_text(AGONES_MAX_REQUEST_BYTES).text);
        agones_rest_refuse(request, GRPC_INVALID_ARGUMENT, why);
    } else if (result == HTTP_BODY_BROKEN) {
        agones_rest_refuse(request, GRPC_INVALID_ARGUMENT, "the body is malformed or cut short");
    } else {
        route(sidecar, request, body);
    }
}

/* Unity and Godot send a body even with GET. */
void agones_rest_serve(struct http_request *request, void *context)
{
    http_read_body(request, AGONES_MAX_REQUEST_BYTES, on_body, context);
}
