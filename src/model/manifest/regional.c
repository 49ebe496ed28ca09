#include "model/manifest/regional.h"

#include <strings.h>

#include "model/names.h"

bool regional_read(struct reading *reading, struct field field, regional_reader *read,
                   void *context)
{
    if (json_is_array(field.value))
        return field_fail(reading, field,
                          "`%s` takes one value, or one for each region like {default: 1, eu: 3}, "
                          "not a list",
                          field.path);
    if (!json_is_object(field.value))
        return read(reading, field, NULL, context);
    if (json_object_size(field.value) > REGIONAL_MAX_VALUES)
        return field_fail(reading, field, "`%s` has more than the limit of %d regions", field.path,
                          REGIONAL_MAX_VALUES);

    const char *name;
    json_t *value;
    json_object_foreach (field.value, name, value) {
        struct field member = field_member(reading, field, name);
        if (!name_check("region", name, reading->err))
            return field_blame(reading, member);
        const char *region =
            strcasecmp(name, "default") == 0 ? NULL : arena_string(&reading->manifest->arena, name);
        if (!field_is_empty(reading, member) && !read(reading, member, region, context))
            return false;
    }
    return true;
}
