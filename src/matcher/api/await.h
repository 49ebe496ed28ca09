/* ?wait=: holds a call until a row settles, its time runs out, or its caller hangs up. */
#pragma once

#include "matcher/api/call.h"

struct await_type {
    enum row_type row_type;
    /* The row's record in the core, or NULL if it has left. */
    const struct record *(*find)(const struct call *call, uint64_t key);
    bool (*is_settled)(const void *row);
    /* Finishes the call with the row, settled or not, after `batch`. */
    void (*answer)(struct call *call, const void *row, uint64_t batch);
};

/* Takes over the call. Answers at once if the row is settled already, or `wait_ms` is 0. */
void call_await(struct call *call, const struct await_type *type, const struct record *record,
                int64_t wait_ms);
