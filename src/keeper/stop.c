#include "keeper/stop.h"

enum stop_action stop_request(struct stop *stop, int64_t now_ms, int64_t grace_ms)
{
    if (stop->state != STOP_NOT_BEGUN)
        return STOP_DO_NOTHING;
    *stop = (struct stop){.state = STOP_IN_GRACE, .due_ms = now_ms + grace_ms};
    return STOP_DO_ASK;
}

enum stop_action stop_leftovers(struct stop *stop, int64_t now_ms, int64_t grace_ms)
{
    stop_request(stop, now_ms, grace_ms);
    return stop->state == STOP_KILLING ? STOP_DO_KILL : STOP_DO_SIGNAL_REST;
}

bool stop_hasten(struct stop *stop, int64_t now_ms, int64_t grace_ms)
{
    if (stop->state != STOP_IN_GRACE || now_ms + grace_ms >= stop->due_ms)
        return false;
    stop->due_ms = now_ms + grace_ms;
    return true;
}

enum stop_action stop_tick(struct stop *stop, int64_t now_ms)
{
    if (stop->state == STOP_NOT_BEGUN || now_ms < stop->due_ms)
        return STOP_DO_NOTHING;
    *stop = (struct stop){.state = STOP_KILLING, .due_ms = now_ms + STOP_KILL_AGAIN_MS};
    return STOP_DO_KILL;
}
