/* The tokens that callers present, by their hashes. */
#pragma once

#include "matcher/core/state.h"

const struct token *token_find(const struct core *core, const char *hash);

struct token *token_add(struct core *core, const struct token_row *row);
struct token *token_create(struct core *core, const char *hash, enum scope scope, const char *app,
                           const char *actor);
void token_free(struct core *core, struct token *token);
