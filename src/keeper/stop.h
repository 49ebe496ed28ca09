/* Decides how a game's processes are brought to an end. It is handed the time, and does no I/O. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    /* A process can fork while the tree is being killed, so killing is repeated until none is
     * left. */
    STOP_KILL_AGAIN_MS = 100,
};

enum stop_state {
    STOP_NOT_BEGUN,
    STOP_IN_GRACE,
    STOP_KILLING,
};

enum stop_action {
    STOP_DO_NOTHING,
    STOP_DO_ASK,         /* as the manifest says: by a signal to all, or by a typed line */
    STOP_DO_SIGNAL_REST, /* those processes that have not had the signal */
    STOP_DO_KILL,
};

/* Zeroed has not begun. */
struct stop {
    enum stop_state state;
    int64_t due_ms; /* of the next stop_tick, once it has begun */
};

/* Asking again neither repeats the request nor moves the end of the grace. */
enum stop_action stop_request(struct stop *stop, int64_t now_ms, int64_t grace_ms);
/* The game's first process has exited, and others remain. They keep the grace that is left. */
enum stop_action stop_leftovers(struct stop *stop, int64_t now_ms, int64_t grace_ms);
/* Ends a grace that has begun within `grace_ms`. Returns whether that is sooner than it was. */
bool stop_hasten(struct stop *stop, int64_t now_ms, int64_t grace_ms);
enum stop_action stop_tick(struct stop *stop, int64_t now_ms);
