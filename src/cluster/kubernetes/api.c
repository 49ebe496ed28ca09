#include "cluster/kubernetes/api.h"

#include <assert.h>
#include <sodium.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"

enum {
    CALL_TIMEOUT_MS = 30 * SECOND_MS,
    REPLY_MAX_BYTES = 64 * MIB,
    FIRST_PAUSE_MS = 100,
    PAUSE_DOUBLINGS_MAX = 5,
    /* However long the API server asks us to stay away. */
    PAUSE_MAX_MS = MINUTE_MS,
};

static const struct {
    const char *method;
    const char *content_type;
} verbs[] = {
    [API_GET] = {"GET", "Content-Type:"},
    [API_CREATE] = {"POST", "Content-Type: application/json"},
    [API_MERGE] = {"PATCH", "Content-Type: application/merge-patch+json"},
    [API_APPLY] = {"PATCH", "Content-Type: application/apply-patch+yaml"},
    [API_DELETE] = {"DELETE", "Content-Type:"},
};

bool api_init(struct api *api, uv_loop_t *loop, const char *kubeconfig_path, struct error *err)
{
    *api = (struct api){.loop = loop, .fetcher = fetcher_new(loop)};
    return access_init(&api->access, kubeconfig_path, err);
}

void api_fini(struct api *api)
{
    fetcher_free(api->fetcher);
    access_fini(&api->access);
}

/* A token that is refused may be about to be replaced. */
static bool may_pass(int status)
{
    return status == 0 || status == 401 || status == 408 || status == 429 || status >= 500;
}

int64_t api_pause_ms(unsigned failure_count, int64_t retry_after_ms)
{
    uint32_t pause_ms = (uint32_t)FIRST_PAUSE_MS << MIN(failure_count, PAUSE_DOUBLINGS_MAX);
    return MIN(MAX(retry_after_ms, pause_ms), PAUSE_MAX_MS) + randombytes_uniform(pause_ms / 2);
}

static void on_done(const struct fetch_reply *fetched, const struct error *err, void *context)
{
    struct api_call *call = context;
    call->fetch = NULL;
    struct error trouble;
    auto_json json_t *body =
        fetched == NULL ? NULL : json_parse(fetched->body.data, fetched->body.length, &trouble);
    struct api_reply reply = {.status = fetched == NULL ? 0 : fetched->status, .body = body};

    if (fetched == NULL)
        error_write(&trouble, "Kubernetes' API server at %s: %s", call->api->access.url,
                    err->message);
    else
        error_write(&trouble, "Kubernetes answered %d: %s", reply.status,
                    json_get_string(body, "message", "it gave no reason"));
    if (reply.status / 100 != 2)
        reply.trouble = trouble.message;
    if (may_pass(reply.status))
        reply.pause_ms =
            api_pause_ms(call->failure_count++, fetched == NULL ? 0 : fetched->retry_after_ms);
    else
        call->failure_count = 0;
    call->on_reply(call, &reply);
}

static void on_piece(const char *bytes, size_t length, void *context)
{
    struct api_call *call = context;
    call->on_piece(call, bytes, length);
}

static void send_request(struct api_call *call, enum api_verb verb, const char *path,
                         struct fetch_request request)
{
    assert(call->fetch == NULL);
    const struct access *access = &call->api->access;
    auto_buffer struct buffer authorization = {0};
    struct error err;
    /* The call goes without it, is refused, and is tried again like any other. */
    if (!access_authorize(access, &authorization, &err))
        log_warning("%s", err.message);

    const char *headers[] = {"Accept: application/json", verbs[verb].content_type,
                             authorization.data};
    auto_free char *url = string_format("%s%s", access->url, path);
    request.lane = "kubernetes";
    request.url = url;
    request.method = verbs[verb].method;
    request.headers = headers;
    request.header_count = ARRAY_LENGTH(headers) - (authorization.data == NULL);
    request.max_reply_bytes = REPLY_MAX_BYTES;
    request.tls = access->tls;
    call->fetch = fetch_start(call->api->fetcher, &request, on_done, call);
}

void api_start(struct api_call *call, enum api_verb verb, const char *path, const json_t *body)
{
    auto_free char *text = body == NULL ? NULL : json_dumps(body, JSON_COMPACT);
    send_request(call, verb, path,
                 (struct fetch_request){.body = text, .timeout_ms = CALL_TIMEOUT_MS});
}

void api_stream(struct api_call *call, const char *path, int64_t timeout_ms)
{
    send_request(call, API_GET, path,
                 (struct fetch_request){.on_piece = on_piece, .timeout_ms = timeout_ms});
}

void api_cancel(struct api_call *call)
{
    fetch_cancel(take_pointer(&call->fetch));
}
