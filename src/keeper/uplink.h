/* The keeper's link to its cluster: wanted records come down it, and the observed record goes up.
 * Nothing that happens to the link reaches the owner. */
#pragma once

#include <uv.h>

#include "model/folder/start_file.h"

struct uplink_owner {
    /* Takes the arena that holds the record, by moving it, if it wants to keep the record. */
    void (*on_wanted)(const struct wanted *wanted, struct arena *arena, void *context);
    /* The record as it is now, but for its revision. It may use `arena`. */
    struct observed (*observe)(struct arena *arena, void *context);
    void *context;
};

struct uplink {
    struct uplink_owner owner;
    struct id server;
    struct dialer *dialer;
    int socket_dir_fd;
    uv_timer_t soon_timer;
    uint64_t revision;
    size_t record_bytes; /* of the latest */
    bool closes_once_sent;
};

/* Starts to dial. It sends the record whenever a link opens. */
bool uplink_open(struct uplink *uplink, uv_loop_t *loop, const struct start_file *start,
                 struct uplink_owner owner, struct error *err);
/* Gives the record a new revision, and sends it if there is a link. */
void uplink_report(struct uplink *uplink);
/* The same after a moment, for changes that a game can make at any rate. */
void uplink_report_soon(struct uplink *uplink);
/* Sends the record a last time. With `must_send`, goes on dialling until a link has taken it. */
void uplink_close(struct uplink *uplink, bool must_send);
/* Once the loop has ended. */
void uplink_fini(struct uplink *uplink);
