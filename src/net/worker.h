/* A thread that runs blocking jobs for a loop, one at a time and in order.
 *
 * libuv's own pool is shared by the whole process, which a fetch of many minutes must not hold up.
 */
#pragma once

#include <stdatomic.h>
#include <uv.h>

#include "base/list.h"

struct worker;
struct job;

struct job_type {
    /* On the worker's thread. The job's submitter may be gone, so it touches only the job. */
    void (*run)(struct job *job, const atomic_bool *cancelled);
    /* On the loop, unless the worker was closed first. May be NULL. */
    void (*on_done)(struct job *job);
    void (*free)(struct job *job);
};

/* Part of a larger struct, which holds the job's input and result. */
struct job {
    const struct job_type *type;
    struct list_node node;
};

struct worker *worker_new(uv_loop_t *loop);
void worker_submit_take(struct worker *worker, struct job *job, const struct job_type *type);
/* Sets `cancelled`. Every job still runs, and then the worker frees itself. */
void worker_close(struct worker *worker);
