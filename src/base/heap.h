/* An intrusive heap of deadlines, earliest first. Zeroed heaps and deadlines are valid. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NEVER INT64_MAX

struct deadline {
    int64_t due_ms;
    size_t position; /* from 1; 0 while it is not set */
};

struct heap {
    struct deadline **items;
    size_t count;
    size_t capacity;
};

/* Sets or moves a deadline. NEVER takes it out of the heap. */
void heap_set(struct heap *heap, struct deadline *deadline, int64_t due_ms);
/* When the earliest is due, or NEVER. */
int64_t heap_next_ms(const struct heap *heap);
/* Takes out the earliest if it is due; else returns NULL. */
struct deadline *heap_take_due(struct heap *heap, int64_t now_ms);
void heap_fini(struct heap *heap);

static inline bool deadline_is_set(const struct deadline *deadline)
{
    return deadline->position != 0;
}
