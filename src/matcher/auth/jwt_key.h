/* The keys that sign a studio's JWTs, over OpenSSL.
 * The key decides which algorithms can be used with it; a token only chooses among those. */
#pragma once

#include <openssl/types.h>

#include "base/buffer.h"
#include "base/json_reader.h"
#include "model/manifest/login.h"

struct jwt_key {
    EVP_PKEY *key;
    char *id;                     /* a JWK's `kid`, or NULL */
    enum jwt_algorithm algorithm; /* a JWK's `alg` */
};

struct jwt_keys {
    struct jwt_key *items;
    size_t count;
};

/* Each is false, with nothing to finish, unless it is a key that some algorithm can use. */
bool jwt_key_from_jwk(struct jwt_key *key, const json_t *jwk);
/* A public key, a certificate, or an RSA key as PKCS #1 writes it. */
bool jwt_key_from_der(struct jwt_key *key, const unsigned char *der, size_t length);
bool jwt_key_from_secret(struct jwt_key *key, const char *secret);

void jwt_key_fini(struct jwt_key *key);
#define auto_jwt_key __attribute__((cleanup(jwt_key_fini)))

/* JWT_ANY if it names none that Lodge has. `name` may be NULL. */
enum jwt_algorithm jwt_algorithm_named(const char *name);

bool jwt_key_fits(const struct jwt_key *key, enum jwt_algorithm algorithm);
/* False too where the algorithm does not fit. */
bool jwt_key_verifies(const struct jwt_key *key, enum jwt_algorithm algorithm, const char *text,
                      size_t length, const struct buffer *signature);
