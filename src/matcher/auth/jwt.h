/* A JWT that the studio, or its identity provider, has given to a player. Lodge's own are tickets.
 */
#pragma once

#include "matcher/auth/identity.h"
#include "matcher/auth/jwt_key.h"

/* Zeroed is empty. Nothing in it is to be believed before jwt_check. */
struct jwt {
    const char *text;
    size_t signed_length;
    json_t *header;
    enum jwt_algorithm algorithm;
    const char *key_id; /* or NULL */
    struct buffer payload;
    struct buffer signature;
};

/* Borrows `text`. It needs jwt_fini either way. */
bool jwt_parse(struct jwt *jwt, const char *text, struct error *err);
void jwt_fini(struct jwt *jwt);
#define auto_jwt __attribute__((cleanup(jwt_fini)))

/* Whether a token that names `key_id`, which may be NULL, could mean this key. */
bool jwt_names_key(const char *key_id, const struct jwt_key *key);

/* Checks the signature, and then the claims. */
bool jwt_check(struct identity *identity, struct arena *arena, const struct jwt *jwt,
               struct jwt_keys keys, const struct jwt_login *rules, int64_t wall_ms,
               struct error *err);
