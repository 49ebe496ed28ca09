/* The real HTTP server and transfer routes on a thread, over "blobs" in the working folder.
 * POST /archive imports its body, and answers with the build's id. */
#pragma once

#include <pthread.h>

#include "client/client.h"
#include "matcher/transfer/transfer.h"

struct transfer_server {
    struct client *client;
    char *url;
    struct blobs *blobs;
    /* After this many more requests that move chunks, the rest are cut off. */
    atomic_int batches_left;

    uv_loop_t loop;
    uv_async_t stop;
    pthread_t thread;
    struct http_server *http;
    struct transfers *transfers;
    void *scratch;
};

struct transfer_server *transfer_server_new(void);
void transfer_server_free(struct transfer_server *server);

/* cmocka fixtures, which also enter a scratch folder. The state is the server. */
int transfer_server_start(void **state);
int transfer_server_stop(void **state);
