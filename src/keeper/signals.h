/* The keeper's signals, which its loop reads from a descriptor. */
#pragma once

#include "base/error.h"
#include "keeper/watch.h"

/* Set the callbacks and `context`, and zero the rest. */
struct signals {
    void (*on_child)(void *context);
    void (*on_stop)(void *context); /* SIGTERM or SIGINT */
    void *context;
    struct watch *watch;
};

/* Blocks them, and those that are to be ignored, for the whole process. */
bool signals_open(struct signals *signals, uv_loop_t *loop, struct error *err);
void signals_close(struct signals *signals);
