#include "matcher/core/release.h"

#include "base/units.h"
#include "matcher/core/app.h"
#include "matcher/core/effects.h"
#include "matcher/core/pool.h"
#include "matcher/core/region.h"
#include "matcher/core/server.h"

static void add_event(struct core *core, const struct release *release, const char *type,
                      const char *actor)
{
    event_add(core, (struct event_row){
                        .type = type,
                        .actor = actor,
                        .app = release->row.app,
                        .release = release->row.number,
                        .reason = release->row.failure.reason,
                        .message = release->row.failure.message,
                    });
}

static void set_state(struct core *core, struct release *release, enum release_state state)
{
    list_remove(&release->waiting);
    timer_cancel(core, &release->patience);
    release->row.state = state;
    record_save(core, &release->record);
}

static void fail(struct core *core, struct release *release, const struct ending *end,
                 const char *log_tail)
{
    release->row.failure = ending_copy(&release->record.arena, end);
    record_set_text(&release->record, &release->row.log_tail, log_tail);
    set_state(core, release, RELEASE_FAILED);
    add_event(core, release, "release.failed", NULL);
    core->may_place = true;
}

/* A release fails as cluster_lost when there is no cluster to try it on. */
static void on_patience_over(struct core *core, struct timer *timer)
{
    struct release *release = container_of(timer, struct release, patience);
    if (release->trial != NULL)
        return;
    if (table_count(&core->links) == 0) {
        struct ending end = {
            .reason = END_CLUSTER_LOST,
            .message = "no cluster is connected, so the release could not be tried; start one "
                       "with `lodge cluster`, and deploy again",
        };
        fail(core, release, &end, NULL);
        return;
    }

    int64_t timeout_ms = release->manifest->queue_timeout_ms;
    if (timeout_ms > core->now.wall_ms - release->row.created_at_ms) {
        timer_set_after(core, timer, TRIAL_CLUSTER_WAIT_MS);
        return;
    }
    auto_free char *message = string_format(
        "no cluster had free ports for the trial server within queue_timeout (%s); widen a "
        "cluster's --ports, or add a cluster",
        duration_text(timeout_ms).text);
    fail(core, release, &(struct ending){.reason = END_NO_CAPACITY, .message = message}, NULL);
}

struct release *release_add_take(struct core *core, struct app *app, const struct release_row *row,
                                 struct manifest *manifest)
{
    assert(row->number == app->release_count + 1);
    struct release *release = memory_new(sizeof(*release));
    *release = (struct release){
        .row = *row,
        .app = app,
        .manifest = manifest,
        .patience.fire = on_patience_over,
    };
    record_init(&release->record, ROW_RELEASE, &release->row);

    app->releases = memory_grow(app->releases, &app->release_capacity, app->release_count,
                                sizeof(*app->releases));
    app->releases[app->release_count++] = release;
    if (row->state == RELEASE_LIVE)
        app->live = release;
    return release;
}

struct release *release_create_take(struct core *core, struct manifest *manifest, const char *build,
                                    const char *actor)
{
    struct app *app = app_find_or_create(core, manifest->app);
    struct release_row row = {
        .key = core_next_key(core, ROW_RELEASE),
        .app = app->row.name,
        .number = (uint32_t)app->release_count + 1,
        .state = RELEASE_PROVING,
        .build = build,
        .manifest = manifest->source,
        .created_at_ms = core->now.wall_ms,
        .created_by = actor,
    };
    struct release *release = release_add_take(core, app, &row, manifest);
    record_save(core, &release->record);
    add_event(core, release, "release.created", actor);
    release_await_trial(core, release);
    return release;
}

static bool has_event_hook(const struct release *release)
{
    return release != NULL && release->manifest->hooks.events.url != NULL;
}

/* The one step that visits all of an app's servers, since it concerns each of them. */
static void make_live(struct core *core, struct release *release, const char *actor)
{
    struct app *app = release->app;
    /* A hook that is new is not sent the app's whole past. */
    if (has_event_hook(release) && !has_event_hook(app->live))
        app_set_hook_cursor(core, app, core->last_keys[ROW_EVENT]);
    if (app->live != NULL)
        set_state(core, app->live, RELEASE_RETIRED);
    set_state(core, release, RELEASE_LIVE);
    app->live = release;
    add_event(core, release, "release.live", actor);

    list_each (struct server, server, &app->servers, in_app) {
        if (server->pool == NULL || server->row.purpose == PURPOSE_TRIAL)
            continue;
        const struct release *its = server->pool->release;
        if (its == release)
            server_undrain(core, server);
        else
            server_drain(core, server, its->manifest->drain_timeout_ms);
    }
    table_each (struct region, region, &core->regions, by_name)
        pools_warm_up(core, release, region);
    core->may_place = true;
}

static void pass(struct core *core, struct release *release)
{
    const struct release *live = release->app->live;
    /* Of two deploys that raced, the later one wins. */
    if (live != NULL && live->row.number > release->row.number) {
        set_state(core, release, RELEASE_RETIRED);
        return;
    }
    release->row.previous = live == NULL ? 0 : live->row.number;
    make_live(core, release, release->row.created_by);
}

struct release *release_require(const struct app *app, uint32_t number, struct denial *denial)
{
    if (number == 0 && app->live == NULL)
        return deny(denial, DENIED_NO_LIVE_RELEASE,
                    "%s has no live release; `lodge releases %s` shows why", app->row.name,
                    app->row.name);

    struct release *release = number == 0 ? app->live : app_release(app, number);
    if (release == NULL)
        return deny(denial, DENIED_UNKNOWN_RELEASE, "%s has no release %u; its latest is %zu",
                    app->row.name, number, app->release_count);
    if (release->row.state == RELEASE_PROVING || release->row.state == RELEASE_FAILED)
        return deny(denial, DENIED_UNKNOWN_RELEASE, "release %u of %s %s", number, app->row.name,
                    release->row.state == RELEASE_FAILED ? "failed to start" : "is still proving");
    return release;
}

struct release *release_roll_back(struct core *core, struct app *app, uint32_t number,
                                  const char *actor, struct denial *denial)
{
    if (number == 0 && (app->live == NULL || app->live->row.previous == 0))
        return deny(denial, DENIED_NOTHING_TO_ROLL_BACK, "%s had no live release before this one",
                    app->row.name);

    struct release *release =
        release_require(app, number != 0 ? number : app->live->row.previous, denial);
    if (release == NULL || release == app->live)
        return release;
    /* Going forward again is like a deploy. Going back keeps the chain, so it has no circles. */
    if (release->row.number > app->live->row.number)
        release->row.previous = app->live->row.number;
    make_live(core, release, actor);
    return release;
}

void release_await_trial(struct core *core, struct release *release)
{
    list_move(&core->waiting_trials, &release->waiting);
    if (!timer_is_set(&release->patience))
        timer_set_after(core, &release->patience, TRIAL_CLUSTER_WAIT_MS);
    core->may_place = true;
}

void release_try_trial(struct core *core, struct release *release)
{
    const struct profile *profile = &release->manifest->profiles[0];
    size_t port_count = profile->launch.ports.count;

    table_each (struct region, region, &core->regions, by_name) {
        struct cluster *cluster = region_pick_cluster(region, port_count);
        if (cluster != NULL) {
            list_remove(&release->waiting);
            server_start(core, pool_get(release, profile, region), cluster, PURPOSE_TRIAL);
            return;
        }
    }
    table_each (struct region, region, &core->regions, by_name) {
        if (region_free_ports(core, region, port_count))
            return;
    }
}

void release_end_trial(struct core *core, struct release *release, const struct ending *end,
                       const char *log_tail)
{
    /* While a release holds its trial, we stop that only because it was ready. */
    bool was_ready = take_pointer(&release->trial)->row.phase == PHASE_STOPPING;
    if (was_ready)
        pass(core, release);
    else if (end->reason == END_NO_CAPACITY)
        release_await_trial(core, release);
    else
        fail(core, release, end, log_tail);
}

void release_free(struct core *core, struct release *release)
{
    list_each (struct pool, pool, &release->pools, in_release)
        pool_free(core, pool);
    list_remove(&release->waiting);
    timer_cancel(core, &release->patience);
    manifest_free(release->manifest);
    record_fini(&release->record);
    free(release);
}
