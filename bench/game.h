/* The example game, without Lodge. */
#pragma once

#include <stdint.h>

/* Sends one packet to the game on this loopback port, and waits for its reply. */
void game_ask(uint16_t port);
/* Starts the game, and returns how long it took from posix_spawn to its first reply. */
double game_time_bare_start_ms(const char *program);
