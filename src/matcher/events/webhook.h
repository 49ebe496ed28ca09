/* A call to one of the studio's hooks, signed as the Standard Webhooks specification says. */
#pragma once

#include "client/fetcher.h"
#include "matcher/core/state.h"

struct webhook {
    const struct app *app;
    const struct hook *hook;
    const char *kind; /* "login", "authorize" or "events": each has its own lane */
    const char *id;   /* the same for each try of one message; NULL for a new one */
    const char *body; /* JSON */
    bool ignores_reply;
};

/* The request that delivers it, which lasts as long as the arena and the webhook's own text. */
struct fetch_request webhook_request(struct arena *arena, const struct webhook *webhook);

/* Appends "whsec_...", with which the studio checks the app's signatures. */
void webhook_secret_write(struct buffer *out, const struct app *app);
