/* The manifest's `login`: who may be given a player's token. Strings that are absent are NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/manifest/hooks.h"

enum jwt_algorithm {
    JWT_ANY, /* whichever fits the key */
    JWT_RS256,
    JWT_RS384,
    JWT_RS512,
    JWT_PS256,
    JWT_ES256,
    JWT_ES384,
    JWT_EDDSA,
    JWT_HS256,
};

extern const char *const jwt_algorithm_names[JWT_HS256 + 1];

struct steam_login {
    uint32_t app_id;      /* 0: there is no such login */
    const char *key_name; /* of the app's secret that holds the publisher's key */
    const char *identity;
    const char *url; /* without the method's path, or a slash at the end */
    bool allows_vac_banned;
};

struct jwt_login {
    bool is_on; /* then exactly one of the next three is set */
    const char *jwks_url;
    const unsigned char *public_key; /* DER, of public_key_bytes */
    const char *secret_name;

    size_t public_key_bytes;
    enum jwt_algorithm algorithm;
    const char *issuer;
    const char *audience;
    const char *player_claim;
    const char *nickname_claim;
};

struct login_rules {
    bool allows_guests;
    int64_t token_lifetime_ms;
    struct steam_login steam;
    struct jwt_login jwt;
    struct hook hook;
};
