/* The game's SDK: HTTP on loopback, for whoever has this server's token. */
#pragma once

#include "keeper/rooms/hosting.h"
#include "keeper/sdk/watchers.h"
#include "keeper/variables.h"

struct sdk_options {
    const struct start_file *start;
    struct hosting *hosting;
    void (*on_ready)(void *context); /* the game says that it is, perhaps again */
    void (*on_ping)(void *context);
    void *context;
};

struct sdk {
    struct sdk_options options;
    struct sdk_access access;
    struct http_server *server;
    struct watchers watchers;
};

void sdk_init(struct sdk *sdk, uv_loop_t *loop, const struct sdk_options *options);
/* Listens, and fills in `access`. */
bool sdk_open(struct sdk *sdk, struct error *err);
/* For each change to the rooms. */
void sdk_announce(struct sdk *sdk);
void sdk_close(struct sdk *sdk);
