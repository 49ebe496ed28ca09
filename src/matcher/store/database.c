#include "matcher/store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "matcher/store/schema.h"
#include "matcher/store/sqlite_row.h"

enum {
    BUSY_TIMEOUT_MS = 5000,
};

struct database {
    sqlite3 *connection;
    sqlite3_stmt *begin;
    sqlite3_stmt *commit;
    sqlite3_stmt *puts[ROW_TYPES];
    sqlite3_stmt *deletes[ROW_TYPES];
    sqlite3_stmt *queries[QUERY_TYPES];
    enum row_type query_rows[QUERY_TYPES];
};

static void statement_cleanup(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

#define auto_statement __attribute__((cleanup(statement_cleanup)))

static bool fail(const struct database *database, struct error *err)
{
    int code = sqlite3_errcode(database->connection);
    int number = code == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(database->connection);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number != 0) {
        errno = number;
        return error_errno(err, "%s", sqlite3_errmsg(database->connection));
    }
    error_write(err, "%s", sqlite3_errmsg(database->connection));
    err->number = code == SQLITE_FULL ? ENOSPC : 0;
    return false;
}

static bool execute(struct database *database, const char *sql, struct error *err)
{
    return sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail(database, err);
}

static bool prepare(struct database *database, sqlite3_stmt **statement, const char *sql,
                    struct error *err)
{
    return sqlite3_prepare_v2(database->connection, sql, -1, statement, NULL) == SQLITE_OK ||
           fail(database, err);
}

/* For a statement without results. */
static bool run(struct database *database, sqlite3_stmt *statement, struct error *err)
{
    bool is_done = sqlite3_step(statement) == SQLITE_DONE || fail(database, err);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return is_done;
}

/* Leaves the statement on its first result. */
static bool ask(struct database *database, sqlite3_stmt **statement, const char *sql,
                struct error *err)
{
    return prepare(database, statement, sql, err) &&
           (sqlite3_step(*statement) == SQLITE_ROW || fail(database, err));
}

static bool ask_number(struct database *database, const char *sql, uint64_t *number,
                       struct error *err)
{
    auto_statement sqlite3_stmt *statement = NULL;
    if (!ask(database, &statement, sql, err))
        return false;
    *number = (uint64_t)sqlite3_column_int64(statement, 0);
    return true;
}

/* Some failures roll back by themselves, and some leave the transaction open. */
static bool roll_back(struct database *database)
{
    if (!sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static bool read_version(struct database *database, uint64_t *version, struct error *err)
{
    if (!ask_number(database, "SELECT count(*) FROM sqlite_master", version, err))
        return false;
    return *version == 0 || ask_number(database, "SELECT version FROM store", version, err) ||
           error_wrap(err, "it is not a store of Lodge's");
}

static bool migrate(struct database *database, uint64_t version, struct error *err)
{
    auto_buffer struct buffer sql = {0};
    buffer_append_text(&sql, "BEGIN IMMEDIATE;");
    if (version == 0)
        buffer_format(&sql,
                      "CREATE TABLE store (id TEXT NOT NULL, version BIGINT NOT NULL);"
                      "INSERT INTO store VALUES ('%s', 0);",
                      id_random().text);
    for (; version < schema_version; version++)
        buffer_append_text(&sql, schema_migrations[version]);
    buffer_format(&sql, "UPDATE store SET version = %zu; COMMIT;", schema_version);
    return execute(database, buffer_text(&sql), err) || roll_back(database);
}

static bool prepare_writes(struct database *database, struct error *err)
{
    for (enum row_type type = 0; type < (enum row_type)ROW_TYPES; type++) {
        auto_buffer struct buffer put = {0};
        auto_buffer struct buffer delete = {0};
        schema_put(&put, type);
        schema_delete(&delete, type);
        if (!prepare(database, &database->puts[type], put.data, err) ||
            !prepare(database, &database->deletes[type], delete.data, err))
            return false;
    }
    return prepare(database, &database->begin, "BEGIN IMMEDIATE", err) &&
           prepare(database, &database->commit, "COMMIT", err);
}

static bool set_up_writer(struct database *database, struct error *err)
{
    uint64_t version;
    if (!read_version(database, &version, err))
        return false;
    if (version > schema_version)
        return error_set(err, "it has version %llu, from a newer Lodge; this one reads up to %zu",
                         (unsigned long long)version, schema_version);

    return execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", err) &&
           (version == schema_version || migrate(database, version, err)) &&
           prepare_writes(database, err);
}

static bool set_up_reader(struct database *database, struct error *err)
{
    for (enum query_type type = 0; type < (enum query_type)QUERY_TYPES; type++) {
        auto_buffer struct buffer sql = {0};
        database->query_rows[type] = schema_query(&sql, type);
        if (!prepare(database, &database->queries[type], sql.data, err))
            return false;
    }
    return true;
}

static struct database *connect_to(const char *path, int flags,
                                   bool (*set_up)(struct database *, struct error *),
                                   struct error *err)
{
    struct database *database = memory_new(sizeof(*database));
    bool is_open = sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX,
                                   NULL) == SQLITE_OK ||
                   fail(database, err);
    if (is_open)
        sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
    if (is_open && set_up(database, err))
        return database;

    error_write_context(err, "open the store %s", path);
    database_free(database);
    return NULL;
}

struct database *database_open_writer(const char *path, struct error *err)
{
    /* SQLite would make it readable by everyone; its other files take this one's mode. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fd_close(&fd);
    return connect_to(path, SQLITE_OPEN_READWRITE, set_up_writer, err);
}

struct database *database_open_reader(const char *path, struct error *err)
{
    return connect_to(path, SQLITE_OPEN_READONLY, set_up_reader, err);
}

void database_free(struct database *database)
{
    if (database == NULL)
        return;
    sqlite3_stmt *statement;
    while ((statement = sqlite3_next_stmt(database->connection, NULL)) != NULL)
        sqlite3_finalize(statement);
    sqlite3_close(database->connection);
    free(database);
}

static bool apply(struct database *database, const struct write *write, struct error *err)
{
    if (write->row == NULL) {
        sqlite3_bind_int64(database->deletes[write->type], 1, (int64_t)write->key);
        return run(database, database->deletes[write->type], err);
    }
    sqlite_row_bind(database->puts[write->type], write->type, write->row);
    return run(database, database->puts[write->type], err);
}

bool database_commit(struct database *database, const struct batch *batch, struct error *err)
{
    bool is_good = run(database, database->begin, err);
    for (size_t i = 0; is_good && i < batch->write_count; i++)
        is_good = apply(database, &batch->writes[i], err);
    return (is_good && run(database, database->commit, err)) || roll_back(database);
}

static bool read_rows(struct database *database, sqlite3_stmt *statement, enum row_type type,
                      struct batch *rows, struct error *err)
{
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        const void *row = sqlite_row_read(statement, type, &rows->arena, err);
        if (row == NULL)
            return false;
        batch_put_take(rows, type, row);
    }
    return code == SQLITE_DONE || fail(database, err);
}

static bool load_type(struct database *database, struct snapshot *snapshot, enum row_type type,
                      struct error *err)
{
    auto_buffer struct buffer sql = {0};
    schema_last_key(&sql, type);
    if (!ask_number(database, sql.data, &snapshot->last_keys[type], err))
        return false;

    buffer_truncate(&sql, 0);
    auto_statement sqlite3_stmt *statement = NULL;
    return !schema_load(&sql, type) || (prepare(database, &statement, sql.data, err) &&
                                        read_rows(database, statement, type, &snapshot->rows, err));
}

bool database_load(struct database *database, struct snapshot *snapshot, struct error *err)
{
    auto_statement sqlite3_stmt *statement = NULL;
    if (!ask(database, &statement, "SELECT id FROM store", err))
        return false;
    if (!id_parse(&snapshot->store, (const char *)sqlite3_column_text(statement, 0)))
        return error_set(err, "the store's id is damaged");

    for (enum row_type type = 0; type < (enum row_type)ROW_TYPES; type++) {
        if (!load_type(database, snapshot, type, err))
            return false;
    }
    return true;
}

bool database_query(struct database *database, const struct query *query, struct batch *rows,
                    struct error *err)
{
    /* A parameter that the statement lacks has index 0, and binding that does nothing. */
    sqlite3_stmt *statement = database->queries[query->type];
    sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, "$app"), query->app, -1,
                      SQLITE_STATIC);
    sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, "$name"), query->name, -1,
                      SQLITE_STATIC);
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, "$cursor"),
                       (int64_t)query->cursor);
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, "$limit"), query->limit);

    bool is_read = read_rows(database, statement, database->query_rows[query->type], rows, err);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return is_read;
}
