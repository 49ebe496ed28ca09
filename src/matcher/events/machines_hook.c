#include "matcher/events/machines_hook.h"

#include "matcher/core/region.h"
#include "matcher/events/bulletin.h"
#include "matcher/events/damper.h"
#include "net/handle.h"

enum {
    /* A survey looks at every server, so a busy matcher makes one for many inputs. */
    SURVEY_SPACING_MS = 250,
    TIMEOUT_MS = 30 * SECOND_MS,
};

struct machines_hook {
    struct driver *driver;
    struct fetcher *fetcher;
    char *url;
    int64_t hold_ms;
    struct webhook_key key;
    struct hook target;
    struct webhook webhook;
    struct table outlets;

    uv_prepare_t *before_sleep;
    uv_timer_t *timer;
    int64_t surveyed_at_ms;
    int64_t damped_until_ms; /* when a fall will have held for long enough, or NEVER */
    struct hold hold;        /* until what the last survey saw is committed */
};

struct outlet {
    char *region;
    struct table_node by_region;
    struct damper damper;
    struct bulletin *bulletin;
};

static struct outlet *outlet_get(struct machines_hook *hook, const char *region)
{
    struct outlet *outlet = table_find_text(&hook->outlets, region, struct outlet, by_region);
    if (outlet == NULL) {
        outlet = memory_new(sizeof(*outlet));
        outlet->region = string_copy(region);
        outlet->bulletin = bulletin_new(hook->timer->loop, hook->fetcher, &hook->webhook, region);
        table_add_text(&hook->outlets, &outlet->by_region, outlet->region);
    }
    return outlet;
}

static void outlet_free(struct machines_hook *hook, struct outlet *outlet)
{
    table_remove(&hook->outlets, &outlet->by_region);
    bulletin_free(outlet->bulletin);
    damper_fini(&outlet->damper);
    free(outlet->region);
    free(outlet);
}

static void on_committed(struct hold *hold, const struct error *err)
{
    struct machines_hook *hook = container_of(hold, struct machines_hook, hold);
    table_each (struct outlet, outlet, &hook->outlets, by_region) {
        if (err == NULL)
            bulletin_publish(outlet->bulletin);
    }
}

static void survey(uv_timer_t *timer)
{
    struct machines_hook *hook = timer->data;
    const struct core *core = driver_core(hook->driver);
    if (core == NULL)
        return;
    table_each (struct outlet, outlet, &hook->outlets, by_region) {
        if (region_find(core, outlet->region) == NULL)
            outlet_free(hook, outlet);
    }

    auto_arena struct arena arena = {0};
    struct fleets fleets = machines_survey(&arena, core);
    hook->surveyed_at_ms = clock_monotonic_ms();
    hook->damped_until_ms = NEVER;
    for (struct fleet *fleet = fleets.items; fleet < fleets.items + fleets.count; fleet++) {
        struct outlet *outlet = outlet_get(hook, fleet->region->name);
        int64_t due_ms = damper_apply(&outlet->damper, fleet, hook->surveyed_at_ms, hook->hold_ms);
        hook->damped_until_ms = MIN(hook->damped_until_ms, due_ms);
        bulletin_draft(outlet->bulletin, fleet);
    }
    driver_hold(hook->driver, &hook->hold, core_latest_batch(core));
}

/* Commits would miss what is not stored, such as a cluster that runs short of memory. But each
 * input moves the core's clock, so while that stands still there is nothing to look at. */
static void before_sleep(uv_prepare_t *prepare)
{
    struct machines_hook *hook = prepare->data;
    const struct core *core = driver_core(hook->driver);
    if (core == NULL || hook->hold.node.owner != NULL) {
        uv_timer_stop(hook->timer);
        return;
    }
    int64_t due_ms = core->now.monotonic_ms >= hook->surveyed_at_ms
                         ? hook->surveyed_at_ms + SURVEY_SPACING_MS
                         : hook->damped_until_ms;
    if (due_ms != NEVER)
        uv_timer_start(hook->timer, survey, (uint64_t)MAX(due_ms - clock_monotonic_ms(), 0), 0);
}

struct machines_hook *machines_hook_new(uv_loop_t *loop, struct driver *driver,
                                        struct fetcher *fetcher,
                                        const struct machines_hook_options *options)
{
    struct machines_hook *hook = memory_new(sizeof(*hook));
    *hook = (struct machines_hook){
        .driver = driver,
        .fetcher = fetcher,
        .url = string_copy(options->url),
        .hold_ms = options->hold_ms,
        .key = options->key,
        .before_sleep = memory_new(sizeof(*hook->before_sleep)),
        .timer = timer_new(loop, hook),
        .hold.on_release = on_committed,
    };
    hook->target = (struct hook){.url = hook->url, .timeout_ms = TIMEOUT_MS};
    hook->webhook = (struct webhook){
        .key = &hook->key, .hook = &hook->target, .kind = "machines", .ignores_reply = true};
    uv_prepare_init(loop, hook->before_sleep);
    hook->before_sleep->data = hook;
    uv_prepare_start(hook->before_sleep, before_sleep);
    return hook;
}

void machines_hook_free(struct machines_hook *hook)
{
    if (hook == NULL)
        return;
    list_remove(&hook->hold.node);
    table_each (struct outlet, outlet, &hook->outlets, by_region)
        outlet_free(hook, outlet);
    handle_close(hook->before_sleep);
    handle_close(hook->timer);
    free(hook->url);
    free(hook);
}
