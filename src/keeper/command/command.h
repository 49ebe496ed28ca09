/* Executes a game's command. */
#pragma once

#include "keeper/variables.h"

/* For the game's own process, as its user and in its view of the build: so it sees what the game
 * would, and a link in the build can lead it to nothing that the game could not touch. It returns
 * only if it fails, with a reason that the game's owner can act on. */
bool command_execute(const struct invocation *invocation, struct error *err);
