/* Keeps a game to its own files. */
#pragma once

#include "keeper/sandbox/place.h"

/* In the game's process, before it executes: makes its view of the build, enters that, and gives
 * up all else for good. What the game's owner should know goes to standard error. */
bool sandbox_enter(const struct start_file *start, const struct place *place, struct error *err);
