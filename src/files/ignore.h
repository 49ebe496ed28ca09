/* What .lodgeignore files leave out of a build. The syntax is .gitignore's. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/units.h"

#define IGNORE_FILE_NAME ".lodgeignore"

enum {
    IGNORE_FILE_MAX_BYTES = 1 * MIB,
    IGNORE_MAX_RULES = 10000,
};

struct ignore {
    struct arena arena;
    struct ignore_rule *newest;
    size_t rule_count;
};

/* Starts with rules for Git's and macOS's own files, which later rules can undo. */
void ignore_init(struct ignore *ignore);
void ignore_fini(struct ignore *ignore);

/* Adds the file found in `folder` ("" at the top), after those of the folders above it. */
bool ignore_add(struct ignore *ignore, const char *folder, const char *bytes, size_t length,
                struct error *err);

/* Looks at this path alone: the caller leaves out all that is beneath a folder that matched.
 * The manifest never matches. */
bool ignore_matches(const struct ignore *ignore, const char *path, bool is_folder);
