/* Answers the matcher's calls for servers' logs. A call with nothing to read yet waits on inotify,
 * so a log that nobody follows costs nothing. */
#pragma once

#include "cluster/server_set.h"
#include "model/message.h"

struct log_calls {
    uv_loop_t *loop;
    const struct server_set *servers;
    void (*send)(const struct log_piece *piece, void *context);
    void *context;

    struct list waiters; /* starts zeroed */
};

/* Sends one piece, now or later. */
void log_calls_answer(struct log_calls *calls, const struct log_read *read);
/* Answers those who wait for a server that is now gone. */
void log_calls_wake(struct log_calls *calls, const struct id *server);
/* Drops every waiting call unanswered, as when the link that it came on has closed. */
void log_calls_drop(struct log_calls *calls);
