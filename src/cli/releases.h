/* What the commands that name a release share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/command.h"

bool release_word_is_number(const char *word);
bool release_number_parse(const char *word, int64_t *number, struct error *err);

/* The whole of a command that posts to `route`, within APP. With 0, the matcher chooses. */
enum outcome release_make_live(struct invocation *invocation, const char *route, int64_t number,
                               struct error *err);
