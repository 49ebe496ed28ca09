/* Sends a game the manifest's bytes until it answers. A game may count each sender as a player, or
 * answer only a few queries a second, so a probe keeps its socket and soon slows down. */
#pragma once

#include <uv.h>

#include "base/buffer.h"
#include "keeper/ready/sockets.h"

struct probe;

struct probe_options {
    struct bound_socket target; /* one of the game's own, so nothing leaves the machine */
    int family;
    /* These must outlast the probe. */
    const struct buffer *send;
    const struct buffer *expect;
    struct buffer *wrong_answer; /* is given the start of the last answer that did not match */

    void (*on_answer)(void *context); /* may close the probe */
    void *context;
};

struct probe *probe_new(uv_loop_t *loop, const struct probe_options *options);
/* Sets *probe, which may be so already, to NULL. No callback runs after it. */
void probe_close(struct probe **probe);
