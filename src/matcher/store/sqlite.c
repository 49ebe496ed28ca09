#include "matcher/store/sqlite.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>

#include "base/file.h"

/* The write-ahead log grows for as long as a backup reads, and would then stay that large. */
#define LOG_KEPT_BYTES "67108864"

enum {
    BUSY_TIMEOUT_MS = 5000,
};

struct sqlite {
    struct connection base;
    sqlite3 *handle;
    sqlite3_stmt *prepared[STATEMENT_SLOTS];
};

/* SQLite would take a lock of the whole process's for each allocation, only to count it. */
__attribute__((constructor)) static void stop_counting_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static struct sqlite *sqlite_of(struct connection *connection)
{
    return container_of(connection, struct sqlite, base);
}

static bool fail(const struct sqlite *sqlite, struct error *err)
{
    int code = sqlite3_errcode(sqlite->handle);
    int number = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(sqlite->handle);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number != 0) {
        errno = number;
        return error_errno(err, "%s", sqlite3_errmsg(sqlite->handle));
    }
    error_write(err, "%s", sqlite3_errmsg(sqlite->handle));
    err->number = code == SQLITE_FULL ? ENOSPC : 0;
    return false;
}

/* Some failures roll back by themselves, and some leave the transaction open. */
static bool roll_back(struct sqlite *sqlite)
{
    if (!sqlite3_get_autocommit(sqlite->handle))
        sqlite3_exec(sqlite->handle, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static bool define(struct connection *connection, const char *script, struct error *err)
{
    struct sqlite *sqlite = sqlite_of(connection);
    return sqlite3_exec(sqlite->handle, script, NULL, NULL, NULL) == SQLITE_OK ||
           fail(sqlite, err) || roll_back(sqlite);
}

/* To SQLite $2 is only a name, and ?2 is the second parameter. */
static bool prepare(struct sqlite *sqlite, sqlite3_stmt **prepared, const char *given,
                    struct error *err)
{
    auto_free char *sql = string_copy(given);
    for (char *mark = sql; (mark = strchr(mark, '$')) != NULL;)
        *mark = '?';
    return sqlite3_prepare_v2(sqlite->handle, sql, -1, prepared, NULL) == SQLITE_OK ||
           fail(sqlite, err);
}

static void bind_parameters(sqlite3_stmt *prepared, const struct statement *statement)
{
    size_t count = MIN(statement->parameter_count, (size_t)sqlite3_bind_parameter_count(prepared));
    for (size_t i = 0; i < count; i++) {
        const struct value *value = &statement->parameters[i];
        if (value->is_number)
            sqlite3_bind_int64(prepared, (int)i + 1, value->number);
        else
            sqlite3_bind_text(prepared, (int)i + 1, value->text, -1, SQLITE_STATIC);
    }
}

/* A connection without a mutex may read its columns as values, which is the quicker way. */
static struct value read_value(sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        return NUMBER_VALUE(sqlite3_value_int64(value));
    return TEXT_VALUE(type == SQLITE_NULL ? NULL : (const char *)sqlite3_value_text(value));
}

static bool visit_row(sqlite3_stmt *prepared, row_visitor *visit, void *context, struct error *err)
{
    struct value columns[MAX_COLUMNS];
    int count = sqlite3_column_count(prepared);
    assert(count <= MAX_COLUMNS);
    for (int i = 0; i < count; i++)
        columns[i] = read_value(sqlite3_column_value(prepared, i));
    return visit(columns, context, err);
}

static bool step_through(struct sqlite *sqlite, sqlite3_stmt *prepared, row_visitor *visit,
                         void *context, struct error *err)
{
    int code;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
        if (visit != NULL && !visit_row(prepared, visit, context, err))
            return false;
    }
    return code == SQLITE_DONE || fail(sqlite, err);
}

static bool ask(struct connection *connection, const struct statement *statement,
                row_visitor *visit, void *context, struct error *err)
{
    struct sqlite *sqlite = sqlite_of(connection);
    sqlite3_stmt **prepared = &sqlite->prepared[statement->slot];
    if (*prepared == NULL && !prepare(sqlite, prepared, statement->sql, err))
        return roll_back(sqlite);

    bind_parameters(*prepared, statement);
    bool is_done = step_through(sqlite, *prepared, visit, context, err);
    sqlite3_reset(*prepared);
    sqlite3_clear_bindings(*prepared);
    if (statement->slot == 0)
        sqlite3_finalize(take_pointer(prepared));
    return is_done || roll_back(sqlite);
}

static bool queue(struct connection *connection, const struct statement *statement,
                  struct error *err)
{
    return ask(connection, statement, NULL, NULL, err);
}

static void sqlite_free(struct connection *connection)
{
    struct sqlite *sqlite = sqlite_of(connection);
    for (size_t i = 0; i < STATEMENT_SLOTS; i++)
        sqlite3_finalize(sqlite->prepared[i]);
    sqlite3_close(sqlite->handle);
    free(sqlite);
}

static const struct engine engine = {
    .begin_writing = "BEGIN IMMEDIATE",
    .begin_reading = "BEGIN",
    .count_tables = "SELECT count(*), count(*) FILTER (WHERE name = 'store') FROM sqlite_master",
    .define = define,
    .queue = queue,
    .ask = ask,
    .free = sqlite_free,
};

char *sqlite_file_name(const char *path)
{
    return string_format("%s%s", *path == '/' ? "" : "./", path);
}

struct connection *sqlite_connect(const char *path, bool may_write, struct error *err)
{
    /* SQLite would make it readable by everyone; its other files take this one's mode. */
    int fd = may_write ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    fd_close(&fd);

    struct sqlite *sqlite = memory_new(sizeof(*sqlite));
    sqlite->base.engine = &engine;
    int access = may_write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    auto_free char *name = sqlite_file_name(path);
    if (sqlite3_open_v2(name, &sqlite->handle, access | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        fail(sqlite, err);
        sqlite_free(&sqlite->base);
        return NULL;
    }
    sqlite3_busy_timeout(sqlite->handle, BUSY_TIMEOUT_MS);
    return &sqlite->base;
}

bool sqlite_make_durable(struct connection *connection, struct error *err)
{
    return define(connection,
                  "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  " PRAGMA journal_size_limit = " LOG_KEPT_BYTES,
                  err);
}
