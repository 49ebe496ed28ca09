#include "matcher/store/row_values.h"

#include <assert.h>
#include <string.h>

#include "base/text.h"

static const char *write_ports(struct ports ports, struct arena *arena)
{
    auto_buffer struct buffer json = {0};
    if (ports.count > 0)
        ports_write(&json, NULL, ports);
    return arena_string(arena, json.data);
}

static struct value write_column(const struct column *column, const void *member,
                                 struct arena *arena)
{
    switch (column->kind) {
    case COLUMN_BOOL:
        return NUMBER_VALUE(*(const bool *)member);
    case COLUMN_INT32:
        return NUMBER_VALUE(*(const int32_t *)member);
    case COLUMN_INT64:
        return NUMBER_VALUE(*(const int64_t *)member);
    case COLUMN_ENUM:
        return TEXT_VALUE(column->names[*(const unsigned *)member]);
    case COLUMN_TEXT:
        return TEXT_VALUE(*(const char *const *)member);
    case COLUMN_ID:
        return TEXT_VALUE(*(const char *)member == '\0' ? NULL : member);
    case COLUMN_PORTS:
        break;
    }
    return TEXT_VALUE(write_ports(*(const struct ports *)member, arena));
}

void row_to_values(struct value values[MAX_COLUMNS], enum row_type type, const void *row,
                   struct arena *arena)
{
    const struct row_layout *layout = &row_layouts[type];
    assert(layout->column_count <= MAX_COLUMNS);
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        values[i] = write_column(column, (const char *)row + column->offset, arena);
    }
}

static bool read_enum(unsigned *value, const struct column *column, const char *text)
{
    int index = text_index(column->names, column->name_count, text);
    *value = (unsigned)MAX(index, 0);
    return index >= 0;
}

static bool read_ports(struct ports *ports, struct arena *arena, const char *text)
{
    struct error ignored;
    auto_arena struct arena tree = {0};
    const json_t *array = json_parse_in(&tree, text, strlen(text), &ignored);
    return array != NULL && ports_read(ports, arena, array, &ignored);
}

static bool read_column(const struct value *value, const struct column *column, void *member,
                        struct arena *arena)
{
    if (!value->is_number && value->text == NULL)
        return true;
    int64_t number = value->number;
    const char *text = value->text ?: "";

    switch (column->kind) {
    case COLUMN_BOOL:
        *(bool *)member = number != 0;
        break;
    case COLUMN_INT32:
        *(int32_t *)member = (int32_t)number;
        break;
    case COLUMN_INT64:
        *(int64_t *)member = number;
        break;
    case COLUMN_ENUM:
        return read_enum(member, column, text);
    case COLUMN_TEXT:
        *(const char **)member = arena_string(arena, text);
        break;
    case COLUMN_ID:
        return id_parse(member, text);
    case COLUMN_PORTS:
        return read_ports(member, arena, text);
    }
    return true;
}

void *row_from_values(const struct value *values, enum row_type type, struct arena *arena,
                      struct error *err)
{
    const struct row_layout *layout = &row_layouts[type];
    char *row = arena_new(arena, layout->size_bytes);
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        if (!read_column(&values[i], column, row + column->offset, arena)) {
            error_write(err, "row %llu of %s has a damaged %s", (unsigned long long)row_key(row),
                        layout->table, column->name);
            return NULL;
        }
    }
    return row;
}
