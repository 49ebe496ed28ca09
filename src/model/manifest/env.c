#include "model/manifest/env.h"

#include <string.h>

#include "base/text.h"
#include "model/manifest/variables.h"

struct merged_env {
    struct variable *items;
    size_t count;
    json_t *positions; /* by name */
};

static void put(struct merged_env *env, struct variable variable)
{
    const json_t *position = json_object_get(env->positions, variable.name);
    if (position != NULL) {
        env->items[json_integer_value(position)] = variable;
        return;
    }
    json_object_set_new(env->positions, variable.name, json_integer((json_int_t)env->count));
    env->items[env->count++] = variable;
}

static bool add(struct reading *reading, struct field field, struct merged_env *env,
                struct variable variable)
{
    if (*variable.name == '\0' || strpbrk(variable.name, "= ") != NULL ||
        text_has_control(variable.name))
        return field_fail(reading, field, "`%s` cannot name a variable; write `NAME: value`",
                          variable.name);
    if (!variables_check(reading, field, variable.value, USE_ENV))
        return false;
    if (variable_is_set_by_lodge(reading, variable.name) && strstr(variable.value, "${") == NULL)
        field_warn(reading, field, "Lodge sets `%s` itself, for each server; remove it from `env`",
                   variable.name);
    put(env, variable);
    return true;
}

static bool read_member(struct reading *reading, struct field field, struct merged_env *env,
                        const char *name)
{
    struct variable variable = {.name = arena_string(&reading->manifest->arena, name)};
    if (!field_text(reading, field, &variable.value))
        return false;
    if (!document_is_null(&reading->document, field.value))
        return add(reading, field, env, variable);

    if (strpbrk(name, "=:") != NULL)
        return field_fail(reading, field, "write `%s` as `NAME: value`, with a space", name);
    if (*variable.value != '\0')
        field_warn(reading, field, "`%s` is not set, as `%s` means nothing; quote it if it is text",
                   name, variable.value);
    return true;
}

static bool read_item(struct reading *reading, struct field item, struct merged_env *env,
                      json_t *seen)
{
    const char *text = json_string_value(item.value);
    const char *equals = text == NULL ? NULL : strchr(text, '=');
    if (equals == NULL)
        return field_fail(reading, item,
                          "write each item of `%s` as NAME=value, or leave out the dashes and "
                          "write `NAME: value`",
                          item.path);

    struct arena *arena = &reading->manifest->arena;
    struct variable variable = {
        .name = arena_string_bytes(arena, text, (size_t)(equals - text)),
        .value = arena_string(arena, equals + 1),
    };
    if (json_object_get(seen, variable.name) != NULL)
        return field_fail(reading, item, "`%s` is given twice; keep one", variable.name);
    json_object_set_new(seen, variable.name, json_true());
    return add(reading, item, env, variable);
}

bool env_read(struct reading *reading, struct field field)
{
    struct launch *launch = &reading->profile->launch;
    size_t own_count = json_object_size(field.value) + json_array_size(field.value);
    if (json_is_string(field.value))
        return field_fail(reading, field, "`%s` takes names and values, like {MAP: dust}",
                          field.path);
    if (own_count > ENV_MAX_VARIABLES)
        return field_fail(reading, field, "`%s` has more than the limit of %d variables",
                          field.path, ENV_MAX_VARIABLES);

    auto_json json_t *positions = json_object();
    struct merged_env env = {
        .items =
            arena_array(&reading->manifest->arena, struct variable, launch->env_count + own_count),
        .positions = positions,
    };
    for (size_t i = 0; i < launch->env_count; i++)
        put(&env, launch->env[i]);

    const char *name;
    json_t *value;
    json_object_foreach (field.value, name, value) {
        if (!read_member(reading, field_member(reading, field, name), &env, name))
            return false;
    }
    auto_json json_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(field.value); i++) {
        if (!read_item(reading, field_item(reading, field, i), &env, seen))
            return false;
    }
    launch->env = env.items;
    launch->env_count = env.count;
    return true;
}
