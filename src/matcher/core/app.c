#include "matcher/core/app.h"

#include "matcher/core/effects.h"

struct app *app_find(const struct core *core, const char *name)
{
    return table_find_text(&core->apps, name, struct app, by_name);
}

struct app *app_require(const struct core *core, const char *name, struct denial *denial)
{
    struct app *app = app_find(core, name);
    if (app != NULL)
        return app;
    return deny(denial, DENIED_NO_APP,
                "there is no app named `%s`; `lodge apps` lists them, and `lodge deploy` makes one",
                name);
}

struct release *app_release(const struct app *app, uint32_t number)
{
    return number >= 1 && number <= app->release_count ? app->releases[number - 1] : NULL;
}

struct app *app_add(struct core *core, const struct app_row *row)
{
    struct app *app = memory_new(sizeof(*app));
    app->row = *row;
    record_init(&app->record, ROW_APP, &app->row);
    table_add_text(&core->apps, &app->by_name, app->row.name);
    return app;
}

struct app *app_find_or_create(struct core *core, const char *name)
{
    struct app *app = app_find(core, name);
    if (app == NULL) {
        app = app_add(core, &(struct app_row){.key = core_next_key(core, ROW_APP),
                                              .name = name,
                                              .created_at_ms = core->now.wall_ms});
        record_save(core, &app->record);
    }
    return app;
}

struct footprint *app_footprint(struct app *app, const struct region *region)
{
    struct footprint *footprint =
        table_find_text(&app->footprints, region->name, struct footprint, by_region);
    if (footprint == NULL) {
        footprint = memory_new(sizeof(*footprint));
        table_add_text(&app->footprints, &footprint->by_region, region->name);
    }
    return footprint;
}

void app_free(struct core *core, struct app *app)
{
    table_each (struct footprint, footprint, &app->footprints, by_region) {
        table_remove(&app->footprints, &footprint->by_region);
        free(footprint);
    }
    table_remove(&core->apps, &app->by_name);
    record_fini(&app->record);
    free(app->releases);
    free(app);
}
