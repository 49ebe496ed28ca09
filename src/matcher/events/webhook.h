/* A call to one of the studio's hooks, signed as the Standard Webhooks specification says. */
#pragma once

#include "client/fetcher.h"
#include "matcher/core/state.h"
#include "matcher/events/webhook_key.h"

struct webhook {
    const struct app *app;
    const struct webhook_key *key; /* in place of an app, for a hook of the installation's */
    const struct hook *hook;
    const char *kind; /* such as "login" or "events": each has its own lane */
    const char *id;   /* the same for each try of one message; NULL for a new one */
    const char *body; /* JSON */
    bool ignores_reply;
};

/* The request that delivers it, which lasts as long as the arena and the webhook's own text. */
struct fetch_request webhook_request(struct arena *arena, const struct webhook *webhook);

/* For a fetch_handler: false, with `why` set, unless the hook answered with a 2xx. */
bool webhook_check_reply(const struct fetch_reply *reply, const struct error *err,
                         struct error *why);

/* Appends "whsec_...", with which the studio checks the app's signatures. */
void webhook_secret_write(struct buffer *out, const struct app *app);
