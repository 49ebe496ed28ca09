#include "cluster/host/memory_guard.h"

#include "base/log.h"
#include "base/units.h"
#include "cluster/host/resources.h"
#include "net/handle.h"

enum {
    LOOK_AGAIN_MS = 1000,
};

static void on_timer(uv_timer_t *timer)
{
    memory_guard_allows_start(timer->data);
}

static void begin_shortage(struct memory_guard *guard, uint64_t available_bytes)
{
    guard->shortage = string_format(
        "the cluster is short of memory: %s is available, and --min-free-memory is %s",
        size_text(available_bytes).text, size_text(guard->min_free_bytes).text);
    log_warning("%s; it starts no servers until there is more", guard->shortage);
    guard->timer = timer_new(guard->loop, guard);
    uv_timer_start(guard->timer, on_timer, LOOK_AGAIN_MS, LOOK_AGAIN_MS);
}

bool memory_guard_allows_start(struct memory_guard *guard)
{
    if (guard->min_free_bytes == 0)
        return true;
    uint64_t available_bytes = resources_memory(guard->root).available_bytes;
    bool is_short = available_bytes < guard->min_free_bytes;
    if (is_short == (guard->shortage != NULL))
        return !is_short;

    if (is_short) {
        begin_shortage(guard, available_bytes);
    } else {
        log_info("the cluster has enough memory to start servers again");
        memory_guard_fini(guard);
    }
    guard->on_change(guard->context);
    return !is_short;
}

void memory_guard_fini(struct memory_guard *guard)
{
    free(take_pointer(&guard->shortage));
    handle_close(take_pointer(&guard->timer));
}
