#include "matcher/core/rollout.h"

#include "matcher/core/always_on.h"
#include "matcher/core/app.h"
#include "matcher/core/drain.h"
#include "matcher/core/effects.h"
#include "matcher/core/plans.h"
#include "matcher/core/pool.h"
#include "matcher/core/release.h"

/* Visits all of the app's servers, which only a change of release does. */
static void review(struct core *core, struct release *release)
{
    list_each (struct server, server, &release->app->servers, in_app) {
        if (server->pool != NULL && server->pool->release == release)
            drain_review(core, server);
    }
    table_each (struct region, region, &core->regions, by_name)
        pools_review(core, release->app, region);
    plans_changed(core);
    core->may_place = true;
}

static void set_state(struct core *core, struct release *release, enum release_state state)
{
    struct app *app = release->app;
    list_remove(&release->proving);
    timer_cancel(core, &release->patience);
    if (app->canary == release || state == RELEASE_CANARY) {
        app->canary = state == RELEASE_CANARY ? release : NULL;
        list_remove(&app->tally.condemned);
        free(app->tally.verdict);
        app->tally = (struct canary_tally){.last_room_before = core->last_keys[ROW_ROOM]};
    }
    release->row.state = state;
    record_save(core, &release->record);
    review(core, release);
}

static void untag(struct core *core, struct tag *tag, const char *actor)
{
    struct release *release = tag->release;
    release_add_event(core, release, "release.untagged", actor, tag->row.name);
    record_delete(core, &tag->record);
    tag_free(tag);
    review(core, release);
}

void rollout_fail(struct core *core, struct release *release, const struct ending *end,
                  const char *log_tail)
{
    release->row.failure = ending_copy(&release->record.arena, end);
    record_set_text(&release->record, &release->row.log_tail, log_tail);
    set_state(core, release, RELEASE_FAILED);
    release_add_event(core, release, "release.failed", NULL, NULL);
    table_each (struct tag, tag, &release->app->tags, by_name) {
        if (tag->release == release)
            untag(core, tag, NULL);
    }
}

static bool has_event_hook(const struct release *release)
{
    return release != NULL && release->manifest->hooks.events.url != NULL;
}

static void make_live(struct core *core, struct release *release, const char *actor)
{
    struct app *app = release->app;
    struct release *old = app->live;
    /* A hook that is new is not sent the app's whole past. */
    if (has_event_hook(release) && !has_event_hook(old))
        app_set_hook_cursor(core, app, core->last_keys[ROW_EVENT]);
    /* Going back keeps the chain that rollbacks follow, so that it has no circles. */
    if (old != NULL && old->row.number < release->row.number)
        release->row.previous = old->row.number;

    if (old != NULL)
        pools_inherit_demand(core, release, old);
    app->live = release;
    if (app->canary != NULL && app->canary != release)
        set_state(core, app->canary, RELEASE_RETIRED);
    set_state(core, release, RELEASE_LIVE);
    if (old != NULL)
        set_state(core, old, RELEASE_RETIRED);
    release_add_event(core, release, "release.live", actor, NULL);
    always_on_review_app(core, app);
}

static void set_tag(struct core *core, struct release *release, const char *name, const char *actor)
{
    struct tag *old = tag_find(release->app, name);
    if (old != NULL && old->release == release)
        return;
    struct tag_row row = {core_next_key(core, ROW_TAG), release->row.app, name,
                          release->row.number};
    if (old != NULL)
        untag(core, old, actor);
    record_save(core, &tag_add(release, &row)->record);
    record_save(core, &release->record);
    release_add_event(core, release, "release.tagged", actor, name);
    review(core, release);
}

void rollout_begin(struct core *core, struct release *release)
{
    struct app *app = release->app;
    const struct release_row *row = &release->row;
    /* Of two deploys that raced, the later one wins. */
    bool is_overtaken = (app->live != NULL && app->live->row.number > row->number) ||
                        (app->canary != NULL && app->canary->row.number > row->number);

    if (row->goal == GOAL_STAGED || is_overtaken) {
        set_state(core, release, RELEASE_RETIRED);
    } else if (row->goal == GOAL_CANARY && app->live != NULL) {
        if (app->canary != NULL)
            set_state(core, app->canary, RELEASE_RETIRED);
        set_state(core, release, RELEASE_CANARY);
        release_add_event(core, release, "release.canary", row->created_by, NULL);
    } else {
        make_live(core, release, row->created_by);
    }
    const struct tag *tag = row->first_tag == NULL ? NULL : tag_find(app, row->first_tag);
    if (row->first_tag != NULL && (tag == NULL || tag->row.release < row->number))
        set_tag(core, release, row->first_tag, row->created_by);
}

/* A release that can still be run. */
static struct release *require_runnable(const struct core *core, const struct app *app,
                                        uint32_t number, struct denial *denial)
{
    struct release *release = release_require(app, number, denial);
    return release != NULL && release_check_secrets(core, release->manifest, denial) ? release
                                                                                     : NULL;
}

static struct release *go_live(struct core *core, struct app *app, uint32_t number,
                               const char *actor, struct denial *denial)
{
    struct release *release = require_runnable(core, app, number, denial);
    if (release != NULL && release != app->live)
        make_live(core, release, actor);
    return release;
}

struct release *rollout_roll_back(struct core *core, struct app *app, uint32_t number,
                                  const char *actor, struct denial *denial)
{
    if (app->canary != NULL && (number == 0 || number == app->live->row.number)) {
        set_state(core, app->canary, RELEASE_RETIRED);
        record_save(core, &app->live->record);
        release_add_event(core, app->live, "release.live", actor, "the canary was withdrawn");
        return app->live;
    }
    if (number == 0 && (app->live == NULL || app->live->row.previous == 0))
        return deny(denial, DENIED_NOTHING_TO_ROLL_BACK, "%s had no live release before this one",
                    app->row.name);
    return go_live(core, app, number ?: app->live->row.previous, actor, denial);
}

struct release *rollout_promote(struct core *core, struct app *app, uint32_t number,
                                const char *actor, struct denial *denial)
{
    if (number == 0 && app->canary == NULL)
        return deny(denial, DENIED_NOTHING_TO_PROMOTE, "%s has no canary; name a release",
                    app->row.name);

    struct release *old = app->live;
    struct release *live = go_live(core, app, number ?: app->canary->row.number, actor, denial);
    /* A release that was staged before the last deploy is a step forward all the same. */
    if (live != NULL && old != NULL && old != live && live->row.previous == 0 &&
        old->row.previous != live->row.number)
        live->row.previous = old->row.number;
    return live;
}

bool rollout_check_tag(const struct app *app, const char *name, struct denial *denial)
{
    if (app == NULL || name == NULL || tag_find(app, name) != NULL ||
        table_count(&app->tags) < APP_MAX_TAGS)
        return true;
    (void)deny(denial, DENIED_INVALID, "%s already has the limit of %d tags", app->row.name,
               APP_MAX_TAGS);
    return false;
}

struct release *rollout_tag(struct core *core, struct app *app, const char *name, uint32_t number,
                            const char *actor, struct denial *denial)
{
    if (!rollout_check_tag(app, name, denial))
        return NULL;
    struct release *release = require_runnable(core, app, number, denial);
    if (release != NULL)
        set_tag(core, release, name, actor);
    return release;
}

void rollout_untag(struct core *core, struct app *app, const char *name, const char *actor)
{
    struct tag *tag = tag_find(app, name);
    if (tag != NULL)
        untag(core, tag, actor);
}
