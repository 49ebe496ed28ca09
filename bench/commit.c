#include "commit.h"

#include <err.h>
#include <stddef.h>

#include "samples.h"

void committer_init(struct committer *committer, const char *path)
{
    static const char set_up[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                 "CREATE TABLE rows (key INTEGER PRIMARY KEY, text TEXT)";

    if (sqlite3_open(path, &committer->database) != SQLITE_OK ||
        sqlite3_exec(committer->database, set_up, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(committer->database, "INSERT INTO rows (text) VALUES ('room')", -1,
                           &committer->insert, NULL) != SQLITE_OK)
        errx(1, "%s: %s", path, sqlite3_errmsg(committer->database));
}

double committer_time_ms(struct committer *committer)
{
    double start_ms = now_ms();
    if (sqlite3_step(committer->insert) != SQLITE_DONE)
        errx(1, "commit: %s", sqlite3_errmsg(committer->database));
    sqlite3_reset(committer->insert);
    return now_ms() - start_ms;
}

void committer_fini(struct committer *committer)
{
    sqlite3_finalize(committer->insert);
    sqlite3_close(committer->database);
}
