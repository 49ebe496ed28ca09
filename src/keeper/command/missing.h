/* Guesses what a command that does not exist was meant to be. */
#pragma once

#include "base/error.h"

/* Says that `name` was not found, with the best guess from the build, which is the working folder,
 * and from the folders in `path`. Always false. */
bool missing_explain(const char *name, const char *path, struct error *err);
