/* The pulling half of the OCI distribution API, with a repository for each app. */
#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "matcher/api/routes.h"
#include "matcher/core/app.h"
#include "matcher/core/release.h"
#include "matcher/registry/lookup.h"
#include "matcher/registry/pull_access.h"
#include "matcher/transfer/exchange.h"
#include "model/pull_password.h"

#define LIVE_TAG "latest"

struct pull {
    uv_work_t work;
    struct lookup lookup;
    bool is_looked_up;
    struct error err;
};

/* Registries' clients know only this form of error. */
static void fail(struct call *call, int status, const char *code, const char *message)
{
    auto_buffer struct buffer out = {0};
    json_open_object(&out, NULL);
    json_open_array(&out, "errors");
    json_open_object(&out, NULL);
    json_put_string(&out, "code", code);
    json_put_string(&out, "message", message);
    json_close_object(&out);
    json_close_array(&out);
    json_close_object(&out);
    http_reply(call->request, status, JSON_TYPE, out.data, out.length);
    call_free(call);
}

static bool admit(struct call *call)
{
    http_add_header(call->request, "Docker-Distribution-API-Version", "registry/2.0");
    if (pull_access_check(call))
        return true;
    http_add_header(call->request, "WWW-Authenticate", "Basic realm=\"lodge\"");
    fail(call, 401, "UNAUTHORIZED", "log in with any name, and an admin or cluster token");
    return false;
}

/* Fails the call, and returns NULL, if the caller has no such app. */
static const struct app *admit_to_app(struct call *call)
{
    if (!admit(call))
        return NULL;
    table_each (const struct app, app, &call_core(call)->apps, by_name) {
        if (text_equal(repository_name_of(app->row.name).text, call->app) &&
            (call->caller.app == NULL || text_equal(call->caller.app, app->row.name)))
            return app;
    }
    fail(call, 404, "NAME_UNKNOWN", "that token has no app of that name");
    return NULL;
}

static bool is_image(const struct release *release)
{
    return release != NULL && !release->row.is_collected && release->manifest != NULL &&
           release->manifest->profiles[0].launch.is_image;
}

static const struct release *find_release(const struct app *app, const char *name)
{
    uint64_t number;
    if (number_parse(name, UINT32_MAX, &number))
        return app_release(app, (uint32_t)number);
    const struct tag *tag = tag_find(app, name);
    if (tag != NULL)
        return app_release(app, tag->row.release);
    for (size_t i = app->release_count; i-- > 0;) {
        if (text_equal(app->releases[i]->row.build, name) && is_image(app->releases[i]))
            return app->releases[i];
    }
    return text_equal(name, LIVE_TAG) ? app->live : NULL;
}

/* NULL unless that is the tag of a wrapped image. */
static const struct release *find_wrapped(const struct app *app, const struct helper_layer *helper,
                                          const char *name)
{
    auto_free char *build = string_copy_bytes(name, strnlen(name, BUILD_ID_LENGTH));
    auto_free char *tag = helper_layer_tag(helper, build);
    return helper_layer_is_open(helper) && text_equal(tag, name) ? find_release(app, build) : NULL;
}

/* Those in use first, and then the rest from the newest. */
static void list_builds(struct lookup *lookup, struct arena *arena, const struct app *app,
                        const struct release *only)
{
    const char **builds = arena_array(arena, const char *, app->release_count + 1);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = app->release_count; i-- > 0;) {
            const struct release *release = app->releases[i];
            bool is_in_use = release_is_serving(release) || release->row.state == RELEASE_PROVING;
            if (is_image(release) && is_in_use == (pass == 0) && (only == NULL || release == only))
                builds[lookup->build_count++] = arena_string(arena, release->row.build);
        }
    }
    lookup->builds = builds;
}

struct download {
    const struct helper_layer *helper; /* if that is what it is of */
    char build[BUILD_ID_LENGTH + 1];
    struct digest digest;
    struct byte_range range;

    struct exchange *exchange;
    uint64_t offset; /* of the next piece */
};

/* Only as much of it as is within the range. */
static bool send_piece(const char *bytes, size_t length, void *context, struct error *err)
{
    struct download *download = context;
    uint64_t offset = download->offset;
    download->offset += length;
    uint64_t first = MAX(offset, download->range.first);
    uint64_t end = MIN(download->offset, download->range.end);
    if (first >= end)
        return true;
    auto_buffer struct buffer piece = {0};
    buffer_append(&piece, bytes + (first - offset), end - first);
    return exchange_write(download->exchange, &piece, err);
}

static bool serve_blob(struct exchange *exchange, void *context, struct error *err)
{
    struct download *download = context;
    download->exchange = exchange;
    if (download->helper != NULL)
        return helper_layer_stream(download->helper, send_piece, download, err);
    auto_stored_build struct stored_build stored = {0};
    if (!stored_build_open(&stored, exchange_blobs(exchange), download->build, err))
        return false;
    struct entry file = *stored_build_find(&stored, digest_path(&download->digest).text);
    download->offset = stored_build_narrow(&stored, &file, download->range);
    return stored_build_stream(&stored, &file, send_piece, download, err);
}

static void start_download(const struct call *call, const struct lookup *lookup,
                           struct byte_range range, bool is_partial)
{
    static const struct exchange_route whole = {LANE_FETCH, 0, serve_blob};
    static const struct exchange_route partial = {LANE_FETCH, 0, serve_blob, .is_partial = true};

    struct download *download = memory_new(sizeof(*download));
    *download = (struct download){
        .helper = lookup->build == NULL ? lookup->helper : NULL,
        .digest = lookup->digest,
        .range = range,
    };
    text_copy(download->build, sizeof(download->build), lookup->build ?: "");
    exchange_start_take(call->api->parts.transfers, call->request, is_partial ? &partial : &whole,
                        download);
}

static void answer(struct call *call, const struct lookup *lookup)
{
    struct http_request *request = call->request;
    bool is_head = text_equal(http_method(request), "HEAD");
    /* No reply has an ETag or a date, so no If-Range can hold. */
    bool takes_range =
        !is_head && !lookup->wants_manifest && http_header(request, "If-Range") == NULL;
    /* An image's index may give its manifest any size. */
    uint64_t size_bytes = lookup->document.length ?: lookup->size_bytes;
    struct byte_range range;
    enum range_verdict verdict =
        byte_range_parse(&range, takes_range ? http_header(request, "Range") : NULL, size_bytes);
    if (verdict == RANGE_OUTSIDE) {
        http_add_header(request, "Content-Range",
                        arena_format(&call->arena, "bytes */%" PRIu64, size_bytes));
        fail(call, 416, "SIZE_INVALID", "the range has none of the blob's bytes");
        return;
    }

    bool is_partial = verdict == RANGE_PART;
    if (is_partial)
        http_add_header(request, "Content-Range",
                        arena_format(&call->arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64,
                                     range.first, range.end - 1, size_bytes));
    if (!lookup->wants_manifest)
        http_add_header(request, "Accept-Ranges", "bytes");
    http_add_header(request, "Docker-Content-Digest", lookup->digest.text);
    const char *type = lookup->wants_manifest ? MEDIA_TYPE_MANIFEST : "application/octet-stream";
    if (lookup->document.length > 0)
        http_reply(request, is_partial ? 206 : 200, type, lookup->document.data + range.first,
                   range.end - range.first);
    else if (is_head || size_bytes == 0)
        http_reply(request, 200, type, "", size_bytes); /* only the length is sent */
    else
        start_download(call, lookup, range, is_partial);
    call_free(call);
}

static void look_up(uv_work_t *work)
{
    struct pull *pull = container_of(work, struct pull, work);
    pull->is_looked_up = lookup_run(&pull->lookup, &pull->err);
}

static void on_looked_up(uv_work_t *work, int status)
{
    struct call *call = work->data;
    struct pull *pull = call->state;
    struct lookup lookup = pull->lookup;
    if (!pull->is_looked_up) {
        log_warning("%s: %s", http_path(call->request), pull->err.message);
        fail(call, 503, "UNAVAILABLE", pull->err.message);
    } else if (!lookup.is_found) {
        fail(call, 404, lookup.wants_manifest ? "MANIFEST_UNKNOWN" : "BLOB_UNKNOWN",
             "no image of this app that is still stored has that");
    } else {
        answer(call, &lookup);
    }
    lookup_fini(&lookup);
}

static void get_part(struct call *call, bool wants_manifest)
{
    const struct app *app = admit_to_app(call);
    if (app == NULL)
        return;
    struct pull *pull = call->state = arena_new(&call->arena, sizeof(*pull));
    struct lookup *lookup = &pull->lookup;
    const struct api_parts *parts = &call->api->parts;
    *lookup = (struct lookup){parts->blobs, parts->helper, .wants_manifest = wants_manifest};
    const struct release *named = NULL;
    if (wants_manifest) {
        named = find_wrapped(app, parts->helper, call->subject);
        lookup->wants_wrapped = named != NULL;
        named = named ?: find_release(app, call->subject);
    }
    struct digest digest;
    if (digest_parse(&digest, call->subject))
        lookup->digest = digest;
    if (*lookup->digest.text != '\0' || named != NULL)
        list_builds(lookup, &call->arena, app, named);
    pull->work.data = call;
    uv_queue_work(parts->loop, &pull->work, look_up, on_looked_up);
}

void registry_get_manifest(struct call *call)
{
    get_part(call, true);
}

void registry_get_blob(struct call *call)
{
    get_part(call, false);
}

/* Without regard to case, as the specification has it, but with no two tags in the same place. */
static int compare_tags(const void *a, const void *b)
{
    const char *const *first = a;
    const char *const *second = b;
    return strcasecmp(*first, *second) ?: strcmp(*first, *second);
}

/* Returns how many there are. */
static size_t sort_tags(const char ***sorted, struct arena *arena, const struct app *app)
{
    const char **tags = *sorted =
        arena_array(arena, const char *, app->release_count + table_count(&app->tags) + 1);
    size_t count = 0;
    for (size_t i = 0; i < app->release_count; i++) {
        if (is_image(app->releases[i]))
            tags[count++] = arena_format(arena, "%zu", i + 1);
    }
    if (is_image(app->live) && tag_find(app, LIVE_TAG) == NULL)
        tags[count++] = LIVE_TAG;
    table_each (const struct tag, tag, &app->tags, by_name) {
        if (is_image(app_release(app, tag->row.release)))
            tags[count++] = tag->row.name;
    }
    qsort(tags, count, sizeof(*tags), compare_tags);
    return count;
}

void registry_list_tags(struct call *call)
{
    const struct app *app = admit_to_app(call);
    if (app == NULL)
        return;
    const char *last = http_query(call->request, "last") ?: "";
    const char *limit_text = http_query(call->request, "n");
    uint64_t limit = INT64_MAX;
    if (limit_text != NULL && !number_parse(limit_text, INT64_MAX, &limit)) {
        fail(call, 400, "UNSUPPORTED", "n must be a number of tags");
        return;
    }

    const char **tags;
    size_t count = sort_tags(&tags, &call->arena, app);
    size_t first = 0;
    while (first < count && compare_tags(&tags[first], &last) <= 0)
        first++;
    size_t end = first + MIN(count - first, limit);
    if (first < end && end < count)
        http_add_header(call->request, "Link",
                        arena_format(&call->arena, "</v2/%s/tags/list?n=%zu&last=%s>; rel=\"next\"",
                                     call->app, end - first, tags[end - 1]));

    struct buffer *out = &call->reply;
    json_open_object(out, NULL);
    json_put_string(out, "name", call->app);
    json_put_strings(out, "tags", tags + first, end - first);
    json_close_object(out);
    call_reply_after_all(call, 200);
}

void registry_greet(struct call *call)
{
    if (!admit(call))
        return;
    buffer_append_text(&call->reply, "{}");
    call_reply(call, 200);
}
