#include "matcher/api/images.h"

#include <errno.h>

#include "base/base64.h"
#include "base/text.h"
#include "files/oci/reference.h"
#include "matcher/api/input.h"
#include "matcher/api/routes.h"
#include "matcher/api/secrets.h"
#include "matcher/core/release.h"
#include "matcher/core/secret.h"
#include "model/names.h"
#include "net/api_error.h"

#define LINES_TYPE "application/x-ndjson"

enum {
    LOG_TAIL_BYTES = 4 * KIB,
    LOGINS_MAX = 256,
};

struct wait {
    struct image_order order;
    struct call *call;
    void (*on_made)(const char *build, void *context);
    void *context;
};

struct manifest *images_parse_manifest(struct call *call, const char *file_name, const char *source,
                                       size_t length)
{
    struct error err;
    struct manifest *manifest = manifest_parse(file_name, source, length, &err);
    if (manifest == NULL)
        call_fail(call, 400, "invalid_manifest", "%s", err.message);
    else if (!text_equal(manifest->app, call->app))
        call_fail(call, 400, "invalid_manifest", "%s is for the app `%s`, but was sent to `%s`",
                  file_name, manifest->app, call->app);
    else
        return manifest;
    manifest_free(manifest);
    return NULL;
}

/* The manifest's login takes the place of the caller's for the same host. */
static bool add_login(struct call *call, const struct image_source *source, json_t *logins)
{
    if (source->username == NULL)
        return true;
    const struct secret_value *secret =
        secret_find(call_core(call), call->app, source->password_secret);
    if (secret == NULL) {
        call_fail(call, 400, "missing_secret",
                  "`registry.password` names the secret %s, which is not set; set it with `lodge "
                  "secret set %s %s`",
                  source->password_secret, call->app, source->password_secret);
        return false;
    }
    auto_free char *pair = string_format("%s:%s", source->username, secret->row.value);
    auto_buffer struct buffer encoded = {0};
    base64_encode(&encoded, pair, strlen(pair));
    const char *host = source->registry_host != NULL
                           ? registry_host(&call->arena, source->registry_host)
                           : reference_host(&call->arena, source->reference);
    json_object_set_new(logins, host, json_string(encoded.data));
    return true;
}

static void on_hangup(struct http_request *request, void *context)
{
    struct wait *wait = context;
    image_order_cancel(&wait->order);
    http_abort(request);
    call_free(wait->call);
}

/* Fails the call, and returns NULL, if the job cannot be given out. */
static struct wait *prepare(struct call *call, const struct manifest *manifest, const char *context)
{
    const struct image_source *source = &manifest->image;
    auto_json json_t *logins = json_copy(input_member(call->body, "logins")) ?: json_object();
    if (call->api->image_orders.open.count >= IMAGE_ORDERS_MAX) {
        call_fail(call, 429, "too_many_requests", "the limit of %d images are being made already",
                  IMAGE_ORDERS_MAX);
        return NULL;
    }
    secrets_make_default(call, manifest);
    /* Better now than after a long build. */
    struct denial denial;
    if (!release_check_secrets(call_core(call), manifest, &denial)) {
        call_deny(call, &denial);
        return NULL;
    }
    if (!add_login(call, source, logins))
        return NULL;

    struct image_job job = {
        .app = call->app,
        .context = context,
        .reference = source->reference,
        .dockerfile = source->dockerfile,
        .build_args = source->build_args,
        .build_arg_count = source->build_arg_count,
    };
    job.logins = variables_of_object(&call->arena, logins, &job.login_count);
    struct wait *wait = arena_new(&call->arena, sizeof(*wait));
    *wait = (struct wait){.order.job = image_job_copy(&call->arena, &job), .call = call};
    return wait;
}

static void start(struct wait *wait)
{
    struct call *call = wait->call;
    image_order_start(&call->api->image_orders, &wait->order);
    if (http_has_hung_up(call->request))
        on_hangup(call->request, wait);
    else
        http_on_hangup(call->request, on_hangup, wait);
}

static void write_failure(struct buffer *out, const struct error *err, const char *log)
{
    api_error_write(out, err->number == ENODEV ? "no_cluster" : "image_failed", err->message, log);
}

/* The call's reply holds the end of the log until it is needed. */
static void keep_tail(struct image_order *order, const char *lines)
{
    struct buffer *tail = &container_of(order, struct wait, order)->call->reply;
    buffer_append_text(tail, lines);
    if (tail->length > LOG_TAIL_BYTES) {
        const char *cut = strchrnul(tail->data + tail->length - LOG_TAIL_BYTES, '\n');
        buffer_consume(tail, (size_t)(cut - tail->data) + (*cut != '\0'));
    }
}

static void hand_back(struct image_order *order, const char *build, const struct error *err)
{
    const struct wait *wait = container_of(order, struct wait, order);
    struct call *call = wait->call;
    auto_free char *tail = buffer_take(&call->reply);
    http_on_hangup(call->request, NULL, NULL);
    if (build != NULL) {
        wait->on_made(arena_string(&call->arena, build), wait->context);
        return;
    }
    write_failure(&call->reply, err, tail);
    call_reply(call, err->number == ENODEV ? 503 : 502);
}

void images_make(struct call *call, const struct manifest *manifest, const char *sources,
                 void (*on_made)(const char *build, void *context), void *context)
{
    struct wait *wait = prepare(call, manifest, sources);
    if (wait == NULL)
        return;
    wait->order.on_log = keep_tail;
    wait->order.on_done = hand_back;
    wait->on_made = on_made;
    wait->context = context;
    start(wait);
}

static void send_line(const struct call *call, struct buffer *object)
{
    buffer_append_char(object, '\n');
    http_reply_write(call->request, object->data, object->length, NULL, NULL);
}

static void stream_log(struct image_order *order, const char *lines)
{
    auto_buffer struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_string(&out, "log", lines);
    json_close_object(&out);
    send_line(container_of(order, struct wait, order)->call, &out);
}

static void stream_end(struct image_order *order, const char *build, const struct error *err)
{
    struct call *call = container_of(order, struct wait, order)->call;
    auto_buffer struct buffer out = {0};
    if (build != NULL) {
        json_open_object(&out, NULL);
        json_put_string(&out, "build", build);
        json_close_object(&out);
    } else {
        write_failure(&out, err, NULL);
    }
    send_line(call, &out);
    http_reply_end(call->request);
    call_free(call);
}

struct request {
    const char *context;
    const char *source;
    const char *file_name;
    const char *archive;
};

static bool read_request(struct request *request, const struct call *call, struct error *err)
{
    const json_t *logins = input_member(call->body, "logins");
    if (!name_check("app", call->app, err) ||
        !input_string(call->body, "build", &request->context, err) ||
        !input_string(call->body, "manifest", &request->source, err) ||
        !input_string(call->body, "manifest_name", &request->file_name, err) ||
        !input_string(call->body, "archive", &request->archive, err))
        return false;
    if (request->context != NULL && !build_id_is_valid(request->context))
        return error_set(err, "build is not a build's id");
    if (logins != NULL && (!json_is_object(logins) || json_object_size(logins) > LOGINS_MAX))
        return error_set(err, "logins takes up to %d hosts, each with USER:PASSWORD in base64",
                         LOGINS_MAX);
    return request->source != NULL || error_set(err, "manifest is missing");
}

void images_create(struct call *call)
{
    struct request request = {.file_name = "lodge.yaml"};
    struct error err;
    if (!read_request(&request, call, &err)) {
        call_fail_invalid(call, &err);
        return;
    }
    struct manifest *manifest =
        images_parse_manifest(call, request.file_name, request.source, strlen(request.source));
    if (manifest == NULL)
        return;
    struct wait *wait = NULL;
    if (manifest->profiles[0].launch.is_image)
        wait = prepare(call, manifest, request.context);
    else
        call_fail(call, 400, "invalid_manifest", "%s has no `image` or `dockerfile`",
                  request.file_name);
    manifest_free(manifest);
    if (wait == NULL)
        return;

    if (request.archive != NULL && wait->order.job.reference != NULL)
        wait->order.job.reference = request.archive;
    wait->order.on_log = stream_log;
    wait->order.on_done = stream_end;
    http_reply_begin(call->request, 200, LINES_TYPE);
    start(wait);
}
