/* What uploading and fetching a build have in common. */
#pragma once

#include "base/clock.h"
#include "base/units.h"
#include "client/client.h"

enum {
    /* The contents that one request moves: enough to hide a round trip and a sync. */
    BUILD_BATCH_BYTES = 16 * MIB,
    /* A transfer may wait for its turn, and then for the matcher's disk. */
    BUILD_STALL_TIMEOUT_MS = 10 * MINUTE_MS,
};

static inline struct client_request build_request(const char *method, const char *path,
                                                  const struct buffer *body)
{
    return (struct client_request){
        .method = method,
        .path = path,
        .content_type = body == NULL ? NULL : "application/octet-stream",
        .body = body == NULL ? NULL : body->data,
        .body_length = body == NULL ? 0 : body->length,
        .stall_timeout_ms = BUILD_STALL_TIMEOUT_MS,
    };
}
