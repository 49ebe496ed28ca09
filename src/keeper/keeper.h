/* A keeper: runs one game from start to end, and tells its cluster what it sees. */
#pragma once

#include "model/folder/start_file.h"

/* Returns once the game has gone and its ending is handed over. It fails only where there is no
 * way to report one. It takes over the process's signals, children and mount namespace. */
bool keeper_run(const struct start_file *start, struct error *err);
