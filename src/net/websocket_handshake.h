/* Both sides of the HTTP exchange that opens a WebSocket. Does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"
#include "net/request_parser.h"

enum {
    HANDSHAKE_MAX_REPLY_BYTES = 32 * 1024,
};

/* Appends the reply that accepts the request. False if it is no WebSocket handshake. */
bool handshake_accept(struct buffer *reply, const struct request_head *head, struct error *err);

struct handshake_key {
    char text[sizeof("0123456789012345678901==")];
};

struct handshake_key handshake_key_random(void);

/* Appends a client's request. `token` may be NULL. False if it cannot be sent in a header. */
bool handshake_request(struct buffer *request, const struct handshake_key *key, const char *host,
                       const char *path, const char *token, struct error *err);

enum handshake_outcome {
    HANDSHAKE_NEEDS_INPUT, /* offer all of it again, with more */
    HANDSHAKE_ACCEPTED,
    HANDSHAKE_FAILED,
};

struct handshake_reply {
    enum handshake_outcome outcome;
    size_t used_bytes; /* if accepted; frames follow */
    int status;        /* of an HTTP refusal; else 0 */
};

/* Reads all that the server has sent so far. A failure fills in `err`, with the server's own
 * message where it gave one. */
struct handshake_reply handshake_read_reply(const struct handshake_key *key, const char *bytes,
                                            size_t length, bool has_ended, struct error *err);
