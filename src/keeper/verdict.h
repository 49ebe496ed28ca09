/* Says why a game ended that nobody asked to stop. Does no I/O. */
#pragma once

#include "model/ending.h"

/* `status` is from waitpid. The message lives in `arena`. */
struct ending verdict_of_exit(struct arena *arena, int status, bool was_ready,
                              const char *log_tail);
/* An ending whose reason is known, with the game's `status`. */
struct ending verdict_with_status(struct ending ending, int status);
