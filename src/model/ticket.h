/* A ticket: a JWT, signed with an app's Ed25519 key, that gives one player one seat in one run. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    TICKET_DATA_MAX_BYTES = 4096,
    TICKET_MAX_BYTES = 16 * 1024,
    TICKET_SEED_BYTES = 32,
};

/* A public key in base64url, as a JWK's `x` has it. */
struct ticket_key {
    char text[43 + 1];
};

struct ticket_signer {
    unsigned char secret[64];
    struct ticket_key key;
};

struct ticket {
    const char *id;       /* jti */
    const char *app;      /* aud */
    const char *player;   /* sub */
    const char *nickname; /* or NULL */
    const char *room;     /* its name */
    const char *room_id;
    uint64_t run;
    int64_t issued_at_s;
    int64_t expires_at_s;
    const char *data; /* the studio's own, as JSON text; or NULL */
};

void ticket_signer_init(struct ticket_signer *signer, const unsigned char seed[TICKET_SEED_BYTES]);
void ticket_sign(struct buffer *out, const struct ticket_signer *signer,
                 const struct ticket *ticket);

enum ticket_verdict {
    TICKET_GENUINE,
    TICKET_MALFORMED, /* no JWT at all */
    TICKET_FORGED,    /* not signed with that key, or with another algorithm */
};

/* Checks only the signature: time, run and replays are the caller's to judge. */
enum ticket_verdict ticket_read(struct ticket *ticket, struct arena *arena, const char *text,
                                const struct ticket_key *key);

/* Writes the public key as a JWK. */
void ticket_key_write(struct buffer *out, const char *json_key, const struct ticket_key *key);
