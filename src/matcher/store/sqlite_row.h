/* Moves rows into and out of SQLite's statements, by their layouts. */
#pragma once

#include <sqlite3.h>

#include "matcher/core/rows.h"

/* The row must last until the statement is reset. */
void sqlite_row_bind(sqlite3_stmt *statement, enum row_type type, const void *row);
/* Reads the current result into `arena`. NULL if it holds a value that no version wrote. */
void *sqlite_row_read(sqlite3_stmt *statement, enum row_type type, struct arena *arena,
                      struct error *err);
