#include "matcher/core/secret.h"

#include "matcher/core/effects.h"

static struct secret_value *find(const struct core *core, const char *app, const char *name)
{
    auto_free char *path = string_format("%s/%s", app, name);
    return table_find_text(&core->secrets, path, struct secret_value, by_path);
}

const struct secret_value *secret_find(const struct core *core, const char *app, const char *name)
{
    return find(core, app, name);
}

struct secret_value *secret_add(struct core *core, const struct secret_row *row)
{
    struct secret_value *secret = memory_new(sizeof(*secret));
    secret->row = *row;
    record_init(&secret->record, ROW_SECRET, &secret->row);
    table_add_text(&core->secrets, &secret->by_path,
                   arena_format(&secret->record.arena, "%s/%s", row->app, row->name));
    return secret;
}

void secret_set(struct core *core, const char *app, const char *name, const char *value,
                const char *actor)
{
    struct secret_value *old = find(core, app, name);
    if (old == NULL && value == NULL)
        return;
    event_add(core, (struct event_row){.type = value == NULL ? "secret.deleted" : "secret.set",
                                       .actor = actor,
                                       .app = app,
                                       .message = name});
    if (value != NULL) {
        struct secret_row row = {
            .key = core_next_key(core, ROW_SECRET),
            .app = app,
            .name = name,
            .value = value,
            .updated_at_ms = core->now.wall_ms,
        };
        record_save(core, &secret_add(core, &row)->record);
    }
    if (old != NULL) {
        record_delete(core, &old->record);
        secret_free(core, old);
    }
}

void secret_free(struct core *core, struct secret_value *secret)
{
    table_remove(&core->secrets, &secret->by_path);
    record_fini(&secret->record);
    free(secret);
}
