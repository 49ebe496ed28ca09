#include "cluster/kubernetes/watch.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/kubernetes/object.h"
#include "net/handle.h"
#include "net/url.h"

enum {
    PAGE_ITEMS = 250,
    /* The API server ends each watch after this, so one that outlasts it has died unnoticed.
     * Load balancers tend to cut what is silent for a minute. */
    WATCH_S = 50,
    WATCH_MARGIN_MS = 10 * SECOND_MS,
    EVENT_MAX_BYTES = 16 * MIB,
    /* Keeps a watch that ends as soon as it begins from spinning. */
    RESUME_PAUSE_MS = 100,
    REFUSED_PAUSE_MS = 2 * SECOND_MS,
    STATUS_EXPIRED = 410,
    /* "Too large resource version": its store was restored from a backup. */
    STATUS_AHEAD = 504,
};

static void replace_text(char **text, const char *by)
{
    free(*text);
    *text = by == NULL || *by == '\0' ? NULL : string_copy(by);
}

static void set_trouble(struct watch *watch, const char *trouble)
{
    if (text_equal(watch->trouble, trouble))
        return;
    if (trouble != NULL)
        log_warning("the cluster cannot follow Kubernetes, and keeps trying: %s", trouble);
    else
        log_info("the cluster follows Kubernetes again");
    replace_text(&watch->trouble, trouble);
    watch->events.on_trouble(watch->events.context);
}

static void ask(uv_timer_t *timer)
{
    struct watch *watch = timer->data;
    auto_buffer struct buffer path = {0};
    buffer_append_text(&path, watch->query);
    if (watch->version != NULL) {
        buffer_format(&path, "&watch=1&allowWatchBookmarks=true&timeoutSeconds=%d", WATCH_S);
        buffer_append_text(&path, "&resourceVersion=");
        url_encode(&path, watch->version);
        api_stream(&watch->call, path.data, WATCH_S * SECOND_MS + WATCH_MARGIN_MS);
        return;
    }
    watch->round += watch->next_page == NULL;
    buffer_format(&path, "&limit=%d&continue=", PAGE_ITEMS);
    url_encode(&path, watch->next_page ?: "");
    api_start(&watch->call, API_GET, path.data, NULL);
}

static void ask_after(struct watch *watch, int64_t pause_ms)
{
    api_cancel(&watch->call);
    buffer_fini(&watch->unread);
    uv_timer_start(watch->retry_timer, ask, (uint64_t)pause_ms, 0);
}

/* A list is the dearest call, and goes on succeeding while only watches fail. So the call's own
 * count of failures would never make the pause grow. */
static void start_over(struct watch *watch, int64_t least_pause_ms)
{
    replace_text(&watch->version, NULL);
    replace_text(&watch->next_page, NULL);
    int64_t pause_ms = api_pause_ms(watch->start_over_count++, 0);
    ask_after(watch, MAX(pause_ms, least_pause_ms));
}

/* False if the watch cannot go on from it. */
static bool hear_event(struct watch *watch, const char *line, size_t length)
{
    struct error ignored;
    auto_json json_t *event = json_parse(line, length, &ignored);
    const char *type = json_get_string(event, "type", "ERROR");
    const json_t *object = json_object_get(event, "object");
    if (text_equal(type, "ERROR"))
        return false;
    replace_text(&watch->version, object_text(object, "metadata", "resourceVersion"));
    if (!text_equal(type, "BOOKMARK"))
        watch->events.on_object(object, text_equal(type, "DELETED"), watch->events.context);
    if (watch->version == NULL)
        return false;
    watch->start_over_count = 0;
    return true;
}

/* False if it has started over. */
static bool read_events(struct watch *watch)
{
    struct buffer *unread = &watch->unread;
    const char *line = buffer_text(unread);
    bool can_go_on = true;
    for (const char *end; can_go_on && (end = strchr(line, '\n')) != NULL; line = end + 1)
        can_go_on = hear_event(watch, line, (size_t)(end - line));
    buffer_consume(unread, (size_t)(line - buffer_text(unread)));
    if (can_go_on && unread->length <= EVENT_MAX_BYTES)
        return true;
    start_over(watch, 0);
    return false;
}

static void on_read_timer(uv_timer_t *timer)
{
    read_events(timer->data);
}

/* Events lead to calls, which cannot be started from here. */
static void on_piece(struct api_call *call, const char *bytes, size_t length)
{
    struct watch *watch = container_of(call, struct watch, call);
    call->failure_count = 0;
    buffer_append(&watch->unread, bytes, length);
    uv_timer_start(watch->read_timer, on_read_timer, 0, 0);
}

static void hear_page(struct watch *watch, const json_t *page)
{
    const json_t *items = json_object_get(page, "items");
    const char *version = object_text(page, "metadata", "resourceVersion");
    if (*version == '\0') {
        set_trouble(watch, "what answers is not Kubernetes' API server");
        start_over(watch, REFUSED_PAUSE_MS);
        return;
    }
    for (size_t i = 0; i < json_array_size(items); i++)
        watch->events.on_object(json_array_get(items, i), false, watch->events.context);

    replace_text(&watch->next_page, object_text(page, "metadata", "continue"));
    ask_after(watch, 0);
    if (watch->next_page != NULL)
        return;
    replace_text(&watch->version, version);
    watch->has_listed = true;
    watch->events.on_listed(watch->events.context);
    set_trouble(watch, NULL);
}

/* A resumed watch is silent until something changes, so only a list can show that trouble is over.
 * The first break is not yet trouble: connections are cut all the time. */
static void hear_failure(struct watch *watch, const struct api_reply *reply)
{
    bool is_stale = reply->status == STATUS_EXPIRED || reply->status == STATUS_AHEAD;
    bool is_throttled = reply->status == 429;
    if (reply->status == STATUS_EXPIRED) {
        start_over(watch, 0);
    } else if (!is_stale && (is_throttled || watch->call.failure_count == 1)) {
        ask_after(watch, reply->pause_ms);
    } else {
        set_trouble(watch, reply->trouble);
        start_over(watch, reply->pause_ms ?: REFUSED_PAUSE_MS);
    }
}

static void on_reply(struct api_call *call, const struct api_reply *reply)
{
    struct watch *watch = container_of(call, struct watch, call);
    bool was_listing = watch->version == NULL;
    if (!read_events(watch))
        return;
    if (reply->trouble != NULL) {
        hear_failure(watch, reply);
    } else if (was_listing) {
        hear_page(watch, reply->body);
    } else {
        watch->start_over_count = 0;
        ask_after(watch, RESUME_PAUSE_MS);
    }
}

void watch_init(struct watch *watch, struct api *api, const char *path, const char *selector,
                const struct watch_events *events)
{
    auto_buffer struct buffer query = {0};
    buffer_format(&query, "%s?labelSelector=", path);
    url_encode(&query, selector);
    *watch = (struct watch){
        .events = *events,
        .call = {.api = api, .on_reply = on_reply, .on_piece = on_piece},
        .retry_timer = timer_new(api->loop, watch),
        .read_timer = timer_new(api->loop, watch),
        .query = buffer_take(&query),
    };
    ask_after(watch, 0);
}

void watch_fini(struct watch *watch)
{
    api_cancel(&watch->call);
    handle_close(watch->retry_timer);
    handle_close(watch->read_timer);
    buffer_fini(&watch->unread);
    free(watch->query);
    free(watch->version);
    free(watch->next_page);
    free(watch->trouble);
}
