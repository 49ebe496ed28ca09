/* Steam's ISteamUserAuth/AuthenticateUserTicket: the question, and what its answers mean. */
#pragma once

#include "client/fetcher.h"
#include "matcher/auth/identity.h"
#include "model/manifest/login.h"

/* Whether it is worth asking about. */
bool steam_check_ticket(const char *ticket, struct error *err);

/* Its URL holds the publisher's key. It lasts as long as the arena. */
struct fetch_request steam_request(struct arena *arena, const struct steam_login *steam,
                                   const char *key, const char *ticket);

enum login_verdict steam_judge(struct identity *identity, struct arena *arena,
                               const struct steam_login *steam, const struct fetch_reply *reply,
                               struct error *err);
