#include "matcher/core/app.h"

#include <sodium/crypto_generichash.h>

#include "base/text.h"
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

void app_derive_key(const struct app *app, const char *purpose, unsigned char key[APP_KEY_BYTES])
{
    crypto_generichash(key, APP_KEY_BYTES, (const unsigned char *)purpose, strlen(purpose),
                       (const unsigned char *)app->row.seed, strlen(app->row.seed));
}

struct app *app_add(struct core *core, const struct app_row *row)
{
    struct app *app = memory_new(sizeof(*app));
    app->row = *row;
    record_init(&app->record, ROW_APP, &app->row);
    table_add_text(&core->apps, &app->by_name, app->row.name);

    unsigned char key[APP_KEY_BYTES];
    app_derive_key(app, "tickets", key);
    ticket_signer_init(&app->signer, key);
    return app;
}

struct app *app_find_or_create(struct core *core, const char *name)
{
    struct app *app = app_find(core, name);
    if (app != NULL)
        return app;

    unsigned char bytes[APP_KEY_BYTES];
    char seed[2 * sizeof(bytes) + 1];
    core_random_fill(core, bytes, sizeof(bytes));
    hex_encode(seed, bytes, sizeof(bytes));
    struct app_row row = {
        .key = core_next_key(core, ROW_APP),
        .name = name,
        .seed = seed,
        .created_at_ms = core->now.wall_ms,
    };
    app = app_add(core, &row);
    record_save(core, &app->record);
    return app;
}

void app_set_hook_cursor(struct core *core, struct app *app, uint64_t event)
{
    if (event <= app->row.hook_cursor)
        return;
    app->row.hook_cursor = event;
    record_save(core, &app->record);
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
    list_remove(&app->tally.condemned);
    free(app->tally.verdict);
    table_remove(&core->apps, &app->by_name);
    record_fini(&app->record);
    free(app->releases);
    free(app);
}
