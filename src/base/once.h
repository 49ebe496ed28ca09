/* Remembers what has been said, so that a retry need not say it again. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* True the first time for each line. Zeroed, `said` is empty; buffer_fini forgets all. */
bool once_is_new(struct buffer *said, const char *line);
