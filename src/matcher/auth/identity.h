/* What a provider of logins says of a credential. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_reader.h"

#define STEAM_PREFIX "steam:"

struct identity {
    const char *player;
    const char *nickname; /* or NULL */
};

/* With any but the first, an error says why, in words that are fit for the player. */
enum login_verdict {
    LOGIN_ACCEPTED,
    LOGIN_REFUSED,
    LOGIN_BANNED,
    LOGIN_UNDECIDED, /* the provider is down, or is not set up right */
};

/* Is that verdict, for `return login_verdict(...)`. */
#define login_verdict(verdict, err, ...) (error_write(err, __VA_ARGS__), (verdict))

/* A JSON object that names one of the studio's own players. */
struct identity_source {
    const json_t *object;
    const struct buffer *text; /* that it was parsed from */
    const char *player_key;
    const char *nickname_key;
};

/* The id may be a string or a whole number, and must not pass for one of Lodge's. A nickname that
 * is too long is cut, and one that is no name is left out: it is no reason to keep a player out. */
bool identity_read(struct identity *identity, struct arena *arena,
                   const struct identity_source *source, struct error *err);
