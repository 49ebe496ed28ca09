#include "matcher/api/watch.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "base/table.h"

enum {
    MAX_WATCHES = 100000,
};

struct watches {
    uv_timer_t timer;
    struct table subjects;
    struct heap deadlines;
    size_t count;
    size_t max_count;
};

/* One row, and those who wait for it. */
struct subject {
    uint64_t key[2];
    struct table_node by_key;
    struct list watches;
};

static struct subject *find_subject(const struct watches *watches, enum row_type type, uint64_t key)
{
    uint64_t both[2] = {type, key};
    return table_find(&watches->subjects, both, sizeof(both), struct subject, by_key);
}

static void on_timer(uv_timer_t *timer);

static void set_timer(struct watches *watches)
{
    int64_t due_ms = heap_next_ms(&watches->deadlines);
    if (due_ms == NEVER)
        uv_timer_stop(&watches->timer);
    else
        uv_timer_start(&watches->timer, on_timer, (uint64_t)MAX(due_ms - clock_monotonic_ms(), 1),
                       0);
}

static void on_timer(uv_timer_t *timer)
{
    struct watches *watches = timer->data;
    int64_t now_ms = clock_monotonic_ms();
    for (struct deadline *due; (due = heap_take_due(&watches->deadlines, now_ms)) != NULL;) {
        struct watch *watch = container_of(due, struct watch, deadline);
        watch_cancel(watches, watch);
        watch->type->on_timeout(watch);
    }
    set_timer(watches);
}

struct watches *watches_new(uv_loop_t *loop)
{
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);

    struct watches *watches = memory_new(sizeof(*watches));
    watches->max_count = MIN(descriptors.rlim_cur / 3 * 2, MAX_WATCHES);
    uv_timer_init(loop, &watches->timer);
    watches->timer.data = watches;
    return watches;
}

static void on_closed(uv_handle_t *handle)
{
    struct watches *watches = handle->data;
    heap_fini(&watches->deadlines);
    free(watches);
}

void watches_close(struct watches *watches)
{
    assert(watches->count == 0);
    uv_close((uv_handle_t *)&watches->timer, on_closed);
}

bool watches_have_room(const struct watches *watches)
{
    return watches->count < watches->max_count;
}

void watch_start(struct watches *watches, struct watch *watch, const struct watch_type *type,
                 enum row_type row_type, uint64_t key, int64_t wait_ms)
{
    struct subject *subject = find_subject(watches, row_type, key);
    if (subject == NULL) {
        subject = memory_new(sizeof(*subject));
        *subject = (struct subject){.key = {row_type, key}};
        table_add(&watches->subjects, &subject->by_key, subject->key, sizeof(subject->key));
    }
    watch->type = type;
    list_append(&subject->watches, &watch->node);
    watches->count++;

    heap_set(&watches->deadlines, &watch->deadline,
             wait_ms == NEVER ? NEVER : clock_monotonic_ms() + wait_ms);
    set_timer(watches);
}

void watch_cancel(struct watches *watches, struct watch *watch)
{
    if (!watch_is_on(watch))
        return;
    struct subject *subject = container_of(watch->node.owner, struct subject, watches);
    list_remove(&watch->node);
    heap_set(&watches->deadlines, &watch->deadline, NEVER);
    watches->count--;
    if (subject->watches.count == 0) {
        table_remove(&watches->subjects, &subject->by_key);
        free(subject);
    }
}

void watches_committed(struct watches *watches, const struct batch *batch)
{
    for (size_t i = 0; i < batch->write_count && watches->count > 0; i++) {
        const struct write *write = &batch->writes[i];
        struct subject *subject = find_subject(watches, write->type, write->key);
        if (subject == NULL || write->row == NULL)
            continue;
        list_each (struct watch, watch, &subject->watches, node) {
            if (watch->type->is_settled(watch, write->row)) {
                watch_cancel(watches, watch);
                watch->type->on_settled(watch, write->row);
            }
        }
    }
}

void watches_failed(struct watches *watches, const struct error *why)
{
    table_each (struct subject, subject, &watches->subjects, by_key) {
        list_each (struct watch, watch, &subject->watches, node) {
            watch_cancel(watches, watch);
            watch->type->on_failed(watch, why);
        }
    }
}
