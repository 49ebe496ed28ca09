#include "matcher/store/sqlite_row.h"

#include <string.h>

#include "base/text.h"

static void bind_text(sqlite3_stmt *statement, int index, const char *text)
{
    sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

static void bind_ports(sqlite3_stmt *statement, int index, struct ports ports)
{
    struct buffer json = {0};
    if (ports.count > 0)
        ports_write(&json, NULL, ports);
    sqlite3_bind_text(statement, index, json.data, -1, free);
}

void sqlite_row_bind(sqlite3_stmt *statement, enum row_type type, const void *row)
{
    const struct row_layout *layout = &row_layouts[type];
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        const void *member = (const char *)row + column->offset;
        int index = (int)i + 1;

        switch (column->kind) {
        case COLUMN_BOOL:
            sqlite3_bind_int(statement, index, *(const bool *)member);
            break;
        case COLUMN_INT32:
            sqlite3_bind_int(statement, index, *(const int32_t *)member);
            break;
        case COLUMN_INT64:
            sqlite3_bind_int64(statement, index, *(const int64_t *)member);
            break;
        case COLUMN_ENUM:
            bind_text(statement, index, column->names[*(const unsigned *)member]);
            break;
        case COLUMN_TEXT:
            bind_text(statement, index, *(const char *const *)member);
            break;
        case COLUMN_ID:
            bind_text(statement, index, *(const char *)member == '\0' ? NULL : member);
            break;
        case COLUMN_PORTS:
            bind_ports(statement, index, *(const struct ports *)member);
            break;
        }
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
    auto_json json_t *array = json_parse(text, strlen(text), &ignored);
    return array != NULL && ports_read(ports, arena, array, &ignored);
}

static bool read_column(sqlite3_stmt *statement, int index, const struct column *column,
                        void *member, struct arena *arena)
{
    int type = sqlite3_column_type(statement, index);
    if (type == SQLITE_NULL)
        return true;
    int64_t number = type == SQLITE_INTEGER ? sqlite3_column_int64(statement, index) : 0;
    const char *text =
        type == SQLITE_TEXT ? (const char *)sqlite3_column_text(statement, index) : "";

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

void *sqlite_row_read(sqlite3_stmt *statement, enum row_type type, struct arena *arena,
                      struct error *err)
{
    const struct row_layout *layout = &row_layouts[type];
    char *row = arena_new(arena, layout->size_bytes);
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        if (!read_column(statement, (int)i, column, row + column->offset, arena)) {
            error_write(err, "row %llu of %s has a damaged %s", (unsigned long long)row_key(row),
                        layout->table, column->name);
            return NULL;
        }
    }
    return row;
}
