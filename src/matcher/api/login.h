/* A login that a provider must vouch for. login.c serves the route, and providers.c asks them. */
#pragma once

#include "matcher/api/inquiry.h"
#include "matcher/auth/identity.h"

struct login {
    struct inquiry inquiry;
    const char *credential;
    const char *nickname; /* the one that the caller asked for, or NULL */
    uint32_t release;     /* whose rules it goes by, though another may go live meanwhile */
    struct key_wait wait;
};

/* Takes over the call. It fails it if the release's manifest has no provider of that name. */
void providers_ask(struct login *login, const struct app *app, const char *provider);

/* The rules that it goes by. Fails the call, and returns NULL, if a reloaded core lacks them. */
const struct login_rules *login_require_rules(struct login *login);
/* Finishes the call. It reads `identity` if the login is accepted, and else `why`. */
void login_finish(struct login *login, enum login_verdict verdict, const struct identity *identity,
                  const struct error *why);
