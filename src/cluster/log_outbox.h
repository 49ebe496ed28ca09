/* Hands the logs of gone servers in to the matcher, one at a time, on a thread of its own. */
#pragma once

#include "cluster/cluster.h"
#include "cluster/data_folder.h"

enum {
    /* One more, and the log that has waited longest is given up. */
    LOG_OUTBOX_MAX_WAITING = 4096,
};

struct log_outbox_options {
    uv_loop_t *loop;
    const struct cluster_options *cluster;
    const struct data_folder *folder;
    /* The log is handed in or given up. Never runs from within a function here. */
    void (*on_done)(const struct id *server, void *context);
    void *context;
};

/* It starts paused. */
struct log_outbox *log_outbox_new(const struct log_outbox_options *options);
void log_outbox_add(struct log_outbox *outbox, const struct id *server);
/* Logs go only to a matcher that has welcomed the cluster. */
void log_outbox_set_paused(struct log_outbox *outbox, bool is_paused);
void log_outbox_close(struct log_outbox *outbox);
