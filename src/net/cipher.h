/* What lies between a stream and its socket when it is encrypted. It does no I/O.
 *
 * net/tls/ makes these. They are handed in, so that the keeper links no OpenSSL.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"

struct cipher;

/* Each appends what the peer must be sent to `wire`. After a failure, only `free` is called. */
struct cipher_type {
    /* Takes all that arrived, which may be nothing, and appends what it says to `plain`. */
    bool (*decrypt)(struct cipher *cipher, const char *bytes, size_t length, struct buffer *plain,
                    struct buffer *wire, struct error *err);
    /* These two wait for `is_ready`. */
    bool (*encrypt)(struct cipher *cipher, const char *bytes, size_t length, struct buffer *wire,
                    struct error *err);
    void (*end)(struct cipher *cipher, struct buffer *wire);
    void (*free)(struct cipher *cipher);
};

/* Part of a larger struct. */
struct cipher {
    const struct cipher_type *type;
    bool is_ready; /* the handshake is done, and the peer is who it should be */
    bool peer_has_ended;
};

typedef struct cipher *cipher_opener(void *context);
