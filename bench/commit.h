/* The cheapest durable write that SQLite can make, with the store's own settings. */
#pragma once

#include <sqlite3.h>

struct committer {
    sqlite3 *database;
    sqlite3_stmt *insert;
};

void committer_init(struct committer *committer, const char *path);
/* Commits one small row, and returns how long that took. */
double committer_time_ms(struct committer *committer);
void committer_fini(struct committer *committer);
