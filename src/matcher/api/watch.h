/* Waiting for a row to reach some state. Watches see only committed rows, so whatever they see may
 * be shown at once. */
#pragma once

#include <uv.h>

#include "base/heap.h"
#include "base/list.h"
#include "matcher/core/batch.h"

struct watch;
struct watches;

/* The watch is over before any callback but is_settled runs. */
struct watch_type {
    bool (*is_settled)(const struct watch *watch, const void *row);
    void (*on_settled)(struct watch *watch, const void *row);
    void (*on_timeout)(struct watch *watch);
    void (*on_failed)(struct watch *watch, const struct error *why);
};

/* Zeroed is not watching. */
struct watch {
    const struct watch_type *type;
    struct list_node node;
    struct deadline deadline;
};

static inline bool watch_is_on(const struct watch *watch)
{
    return watch->node.owner != NULL;
}

struct watches *watches_new(uv_loop_t *loop);
void watches_close(struct watches *watches);
void watches_committed(struct watches *watches, const struct batch *batch);
void watches_failed(struct watches *watches, const struct error *why);

/* False if so many are waiting that they would use up the connections of those who are not. */
bool watches_have_room(const struct watches *watches);

/* No row has key 0, so a watch on that is a plain timer. `wait_ms` may be NEVER. */
void watch_start(struct watches *watches, struct watch *watch, const struct watch_type *type,
                 enum row_type row_type, uint64_t key, int64_t wait_ms);
void watch_cancel(struct watches *watches, struct watch *watch);
