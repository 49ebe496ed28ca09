/* A model of Agones's Buffer policy. Every 30 s, the fleet's size is set to its allocated servers
 * plus the buffer. Between checks the fleet keeps that size, so a server whose match ends is
 * replaced at once, and one that is allocated is not.
 *
 * Doubts go in its favour: it begins the day with its buffer ready, a request that finds no server
 * gets the next the moment that it is ready, and shrinking stops the newest servers first.
 */
#pragma once

#include "outcome.h"

void fixed_buffer_replay(struct outcome *outcome, const struct traffic *traffic, size_t size);
/* The smallest buffer whose 99th-percentile wait is no longer than that. */
size_t fixed_buffer_search(const struct traffic *traffic, int64_t p99_wait_ms);
