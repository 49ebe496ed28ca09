/* Lowering a starting game's priority would not do. Only root can raise it again, and the kernel
 * shares the CPU between sessions before it looks at niceness, while each keeper has a session. */
#include "cluster/host/pacer.h"

#include "base/clock.h"
#include "cluster/host/process.h"
#include "net/handle.h"

enum {
    FIRST_MOMENTS_MS = 10 * SECOND_MS,
    LOOK_AGAIN_MS = 10,
    /* Each costs the loop two small reads. */
    LOOK_MAX_THREADS = 256,
};

static void forget_old_starts(struct pacer *pacer)
{
    list_each (struct paced_start, start, &pacer->begun, node) {
        if (uv_now(pacer->timer->loop) - start->begun_ms < FIRST_MOMENTS_MS)
            return;
        list_remove(&start->node);
    }
}

/* The newest are looked at first, as they are the likeliest to be at work. */
static bool has_free_core(struct pacer *pacer)
{
    forget_old_starts(pacer);
    if (pacer->begun.count < pacer->core_count)
        return true;

    size_t hungry_count = 0;
    size_t threads_left = LOOK_MAX_THREADS + 4 * pacer->core_count;
    for (const struct list_node *node = pacer->begun.last;
         node != NULL && threads_left > 0 && hungry_count < pacer->core_count;
         node = node->previous) {
        pid_t pid = list_item(node, struct paced_start, node)->pid;
        hungry_count += process_tree_is_runnable(pid, &threads_left);
    }
    return hungry_count < pacer->core_count;
}

static void wake(struct pacer *pacer);

static void on_timer(uv_timer_t *timer)
{
    wake(timer->data);
}

/* Spawning waits for the child to exec, so a burst of them would hold up the loop. Each turn of it
 * gets one. */
static void on_idle(uv_idle_t *idle)
{
    struct pacer *pacer = idle->data;
    struct paced_start *start = list_first(&pacer->waiting, struct paced_start, node);
    if (start != NULL && has_free_core(pacer)) {
        list_remove(&start->node);
        pacer->on_turn(start);
        return;
    }
    uv_idle_stop(idle);
    if (start != NULL)
        uv_timer_start(pacer->timer, on_timer, LOOK_AGAIN_MS, 0);
}

static void wake(struct pacer *pacer)
{
    if (pacer->waiting.count > 0)
        uv_idle_start(pacer->idle, on_idle);
}

void pacer_init(struct pacer *pacer, uv_loop_t *loop, size_t core_count,
                void (*on_turn)(struct paced_start *start))
{
    *pacer = (struct pacer){
        .core_count = core_count,
        .on_turn = on_turn,
        .idle = memory_new(sizeof(*pacer->idle)),
        .timer = timer_new(loop, pacer),
    };
    uv_idle_init(loop, pacer->idle);
    pacer->idle->data = pacer;
}

void pacer_fini(struct pacer *pacer)
{
    assert(pacer->waiting.count == 0 && pacer->begun.count == 0);
    handle_close(pacer->idle);
    handle_close(pacer->timer);
}

void pacer_queue(struct pacer *pacer, struct paced_start *start)
{
    list_append(&pacer->waiting, &start->node);
    wake(pacer);
}

bool pacer_is_waiting(const struct pacer *pacer, const struct paced_start *start)
{
    return start->node.owner == &pacer->waiting;
}

void pacer_begin(struct pacer *pacer, struct paced_start *start, pid_t pid)
{
    start->pid = pid;
    start->begun_ms = uv_now(pacer->timer->loop);
    list_append(&pacer->begun, &start->node);
}

void pacer_leave(struct pacer *pacer, struct paced_start *start)
{
    if (start->node.owner == &pacer->begun)
        wake(pacer);
    list_remove(&start->node);
}
