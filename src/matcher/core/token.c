#include "matcher/core/token.h"

#include "matcher/core/effects.h"

const struct token *token_find(const struct core *core, const char *hash)
{
    return table_find_text(&core->tokens, hash, struct token, by_hash);
}

struct token *token_add(struct core *core, const struct token_row *row)
{
    struct token *token = memory_new(sizeof(*token));
    token->row = *row;
    record_init(&token->record, ROW_TOKEN, &token->row);
    table_add_text(&core->tokens, &token->by_hash, token->row.hash);
    return token;
}

struct token *token_create(struct core *core, const char *hash, enum scope scope, const char *app,
                           const char *actor)
{
    struct token_row row = {
        .key = core_next_key(core, ROW_TOKEN),
        .id = core_random_id(core),
        .hash = hash,
        .scope = scope,
        .app = app,
        .created_at_ms = core->now.wall_ms,
    };
    struct token *token = token_add(core, &row);
    record_save(core, &token->record);

    auto_free char *message = string_format("%s token %s", scope_names[scope], row.id.text);
    event_add(core, (struct event_row){
                        .type = "token.created", .actor = actor, .app = app, .message = message});
    return token;
}

void token_free(struct core *core, struct token *token)
{
    table_remove(&core->tokens, &token->by_hash);
    record_fini(&token->record);
    free(token);
}
