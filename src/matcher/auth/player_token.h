/* A player's token: who they are, for which app and until when, under a MAC with the app's key.
 * Nothing is stored for it, and only the matcher can check it. */
#pragma once

#include "matcher/core/state.h"

#define PLAYER_TOKEN_PREFIX "lodgeplayer_"
#define GUEST_PREFIX "guest:"

struct player_token {
    const char *app;
    const char *player;
    const char *nickname; /* or NULL */
    int64_t expires_at_ms;
};

/* The token's `app` is not read. */
void player_token_write(struct buffer *out, const struct app *app,
                        const struct player_token *token);
/* False unless this matcher made it. Whether it has expired, and is for the right app, is the
 * caller's to judge. */
bool player_token_read(struct player_token *token, struct arena *arena, const struct core *core,
                       const char *text);
