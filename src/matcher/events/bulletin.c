#include "matcher/events/bulletin.h"

#include "base/json_writer.h"
#include "base/log.h"
#include "base/text.h"
#include "net/handle.h"

enum {
    FIRST_REST_MS = 500,
    LONGEST_REST_MS = 30 * SECOND_MS,
};

struct news {
    char *body;
    char *gist; /* the body without its numbers of rooms */
};

struct bulletin {
    struct fetcher *fetcher;
    const struct webhook *webhook;
    char *region;

    struct news draft;
    struct news latest;
    struct id id; /* of the latest body */
    bool is_owed; /* no request that carries the latest gist has worked or is on its way */

    struct fetch *fetch;
    uv_timer_t *rest;
    int64_t rest_ms; /* 0 unless the last try failed */
};

static void news_fini(struct news *news)
{
    free(take_pointer(&news->body));
    free(take_pointer(&news->gist));
}

static char *describe(const struct fleet *fleet, bool has_rooms)
{
    auto_buffer struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_string(&out, "region", fleet->region->name);
    json_put_int(&out, "wanted", (int64_t)fleet->wanted_count);
    json_open_array(&out, "machines");
    for (size_t i = 0; i < fleet->machine_count; i++) {
        const struct machine *machine = &fleet->machines[i];
        json_open_object(&out, NULL);
        json_put_string(&out, "name", machine->cluster->row.name);
        json_put_string(&out, "state", health_names[machine->health]);
        if (has_rooms)
            json_put_int(&out, "rooms", (int64_t)machine->room_count);
        json_put_bool(&out, "can_go", machine->can_go);
        json_close_object(&out);
    }
    json_close_array(&out);
    json_close_object(&out);
    return buffer_take(&out);
}

static void send_if_owed(struct bulletin *bulletin);

static void on_rested(uv_timer_t *timer)
{
    send_if_owed(timer->data);
}

static void rest(struct bulletin *bulletin, const struct error *why)
{
    if (bulletin->rest_ms == 0)
        log_warning("the machines hook failed for %s, and is tried until it works: %s",
                    bulletin->region, why->message);
    bulletin->is_owed = true;
    bulletin->rest_ms = MIN(MAX(2 * bulletin->rest_ms, FIRST_REST_MS), LONGEST_REST_MS);
    uv_timer_start(bulletin->rest, on_rested, (uint64_t)bulletin->rest_ms, 0);
}

static void on_delivered(const struct fetch_reply *reply, const struct error *err, void *context)
{
    struct bulletin *bulletin = context;
    struct error why;
    bulletin->fetch = NULL;
    if (!webhook_check_reply(reply, err, &why)) {
        rest(bulletin, &why);
        return;
    }
    if (bulletin->rest_ms != 0)
        log_info("the machines hook works again for %s", bulletin->region);
    bulletin->rest_ms = 0;
    send_if_owed(bulletin);
}

static void send_if_owed(struct bulletin *bulletin)
{
    if (!bulletin->is_owed || bulletin->fetch != NULL ||
        uv_is_active((uv_handle_t *)bulletin->rest))
        return;
    auto_arena struct arena arena = {0};
    struct webhook webhook = *bulletin->webhook;
    webhook.id = arena_format(&arena, "msg_%s", bulletin->id.text);
    webhook.body = bulletin->latest.body;
    struct fetch_request request = webhook_request(&arena, &webhook);
    bulletin->is_owed = false;
    bulletin->fetch = fetch_start(bulletin->fetcher, &request, on_delivered, bulletin);
}

struct bulletin *bulletin_new(uv_loop_t *loop, struct fetcher *fetcher,
                              const struct webhook *webhook, const char *region)
{
    struct bulletin *bulletin = memory_new(sizeof(*bulletin));
    *bulletin = (struct bulletin){
        .fetcher = fetcher,
        .webhook = webhook,
        .region = string_copy(region),
        .rest = timer_new(loop, bulletin),
    };
    return bulletin;
}

void bulletin_free(struct bulletin *bulletin)
{
    fetch_cancel(bulletin->fetch);
    handle_close(bulletin->rest);
    news_fini(&bulletin->draft);
    news_fini(&bulletin->latest);
    free(bulletin->region);
    free(bulletin);
}

void bulletin_draft(struct bulletin *bulletin, const struct fleet *fleet)
{
    news_fini(&bulletin->draft);
    bulletin->draft = (struct news){describe(fleet, true), describe(fleet, false)};
}

void bulletin_publish(struct bulletin *bulletin)
{
    bulletin->is_owed |= !text_equal(bulletin->draft.gist, bulletin->latest.gist);
    if (!text_equal(bulletin->draft.body, bulletin->latest.body))
        bulletin->id = id_random();
    news_fini(&bulletin->latest);
    bulletin->latest = bulletin->draft;
    bulletin->draft = (struct news){0};
    send_if_owed(bulletin);
}
