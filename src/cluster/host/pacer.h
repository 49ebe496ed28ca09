/* Gives starts their turns, so that a burst of them does not starve the games that are running.
 *
 * A start waits only while those before it, which are not ready yet, have work for every core. One
 * that sleeps holds up nobody, and one that spins does so only in its first moments.
 */
#pragma once

#include <sys/types.h>
#include <uv.h>

#include "base/list.h"

/* Zeroed is in no pacer. */
struct paced_start {
    struct list_node node;
    pid_t pid;
    uint64_t begun_ms;
};

struct pacer {
    size_t core_count;
    /* The start has left the pacer. Never runs from within a function here. */
    void (*on_turn)(struct paced_start *start);
    struct list waiting;
    struct list begun; /* the oldest first */
    uv_idle_t *idle;
    uv_timer_t *timer;
};

/* A pacer must not move. */
void pacer_init(struct pacer *pacer, uv_loop_t *loop, size_t core_count,
                void (*on_turn)(struct paced_start *start));
/* Every start has left. */
void pacer_fini(struct pacer *pacer);

void pacer_queue(struct pacer *pacer, struct paced_start *start);
bool pacer_is_waiting(const struct pacer *pacer, const struct paced_start *start);
/* From now on, what `pid` and its descendants ask of the CPU holds up later starts. */
void pacer_begin(struct pacer *pacer, struct paced_start *start, pid_t pid);
/* It is ready, or has ended. It need not be in the pacer. */
void pacer_leave(struct pacer *pacer, struct paced_start *start);
