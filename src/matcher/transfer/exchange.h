/* One request, served by plain blocking code on a thread of its own.
 *
 * The loop keeps the request, and passes its body and reply across in bounded pieces. A transfer
 * can wait minutes for a caller or a disk, which is why it stays out of libuv's small pool.
 */
#pragma once

#include <stdatomic.h>

#include "matcher/transfer/transfer.h"

/* Each lane has its own threads and queue, so that no kind of work can starve another. */
enum lane {
    LANE_UPLOAD,
    LANE_FETCH,
    LANE_ARCHIVE,
    LANE_SAVE_PUT,
    LANE_SAVE_GET,
    LANE_COUNT,
};

struct exchange;

struct exchange_route {
    enum lane lane;
    uint64_t max_body_bytes;
    /* Runs on the thread. On failure, err->number chooses the status: none is the caller's
     * mistake, E2BIG a limit, and any other the trouble of our own storage. */
    bool (*serve)(struct exchange *exchange, void *context, struct error *err);
    /* Runs on the loop, once, and may be NULL. After a success it must finish the request, where
     * the reply would otherwise be 204 or what was written. After a failure, `request` is NULL. */
    void (*conclude)(struct http_request *request, void *context);
    bool is_partial; /* what is written is a 206 reply, not a 200 */
};

/* Takes over the request, and frees `context` after it. Calls nothing back before it returns. */
void exchange_start_take(struct transfers *transfers, struct http_request *request,
                         const struct exchange_route *route, void *context);

/* The rest are for `serve`. Reads and writes fail once the caller has gone. */

struct blobs *exchange_blobs(const struct exchange *exchange);
const atomic_bool *exchange_cancelled(const struct exchange *exchange);

/* Waits for more of the body and appends it. Sets `is_whole` when there is no more. */
bool exchange_read(struct exchange *exchange, struct buffer *body, bool *is_whole,
                   struct error *err);
bool exchange_read_all(struct exchange *exchange, struct buffer *body, struct error *err);

/* Sends the next piece of the reply, and empties `piece`. Waits while the caller lags. */
bool exchange_write(struct exchange *exchange, struct buffer *piece, struct error *err);

/* Makes the failure that follows a 404 with this code. */
void exchange_set_not_found(struct exchange *exchange, const char *code);
