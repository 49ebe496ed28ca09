/* The packets of the query protocols, SQP and A2S_INFO, as far as a count of players needs them.
 * Does no I/O, and trusts nothing in a reply. */
#pragma once

#include "base/buffer.h"
#include "model/launch.h"

enum {
    QUERY_CHALLENGE_BYTES = 4,
};

enum query_reply_type {
    QUERY_REPLY_INVALID,
    QUERY_REPLY_CHALLENGE, /* ask again, with it */
    QUERY_REPLY_INFO,
};

struct query_reply {
    enum query_reply_type type;
    unsigned char challenge[QUERY_CHALLENGE_BYTES];
    int32_t players; /* without bots, where the protocol tells them apart */
};

/* `challenge` is NULL in the first request of an exchange. */
void query_request_write(struct buffer *out, enum query_protocol protocol,
                         const unsigned char *challenge);
struct query_reply query_reply_read(enum query_protocol protocol, const void *packet,
                                    size_t length);
