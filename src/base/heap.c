#include "base/heap.h"

#include "base/memory.h"

static struct deadline *at(const struct heap *heap, size_t position)
{
    return heap->items[position - 1];
}

static void place(struct heap *heap, struct deadline *deadline, size_t position)
{
    heap->items[position - 1] = deadline;
    deadline->position = position;
}

/* Puts `deadline` where it belongs, starting from a hole at `position`. */
static void settle(struct heap *heap, struct deadline *deadline, size_t position)
{
    for (; position > 1 && at(heap, position / 2)->due_ms > deadline->due_ms; position /= 2)
        place(heap, at(heap, position / 2), position);

    for (size_t child; (child = position * 2) <= heap->count; position = child) {
        if (child < heap->count && at(heap, child + 1)->due_ms < at(heap, child)->due_ms)
            child++;
        if (at(heap, child)->due_ms >= deadline->due_ms)
            break;
        place(heap, at(heap, child), position);
    }
    place(heap, deadline, position);
}

static void take_out(struct heap *heap, struct deadline *deadline)
{
    struct deadline *last = at(heap, heap->count--);
    if (last != deadline)
        settle(heap, last, deadline->position);
    deadline->position = 0;
}

void heap_set(struct heap *heap, struct deadline *deadline, int64_t due_ms)
{
    if (due_ms == NEVER) {
        if (deadline_is_set(deadline))
            take_out(heap, deadline);
        return;
    }
    if (!deadline_is_set(deadline)) {
        heap->items = memory_grow(heap->items, &heap->capacity, heap->count, sizeof(*heap->items));
        deadline->position = ++heap->count;
    }
    deadline->due_ms = due_ms;
    settle(heap, deadline, deadline->position);
}

int64_t heap_next_ms(const struct heap *heap)
{
    return heap->count == 0 ? NEVER : at(heap, 1)->due_ms;
}

struct deadline *heap_take_due(struct heap *heap, int64_t now_ms)
{
    if (heap->count == 0 || at(heap, 1)->due_ms > now_ms)
        return NULL;
    struct deadline *deadline = at(heap, 1);
    take_out(heap, deadline);
    return deadline;
}

void heap_fini(struct heap *heap)
{
    free(heap->items);
    *heap = (struct heap){0};
}
