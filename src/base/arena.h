/* Memory that is freed all at once: for a parsed manifest, a decoded message, a batch of rows. */
#pragma once

#include <stddef.h>

#include "base/memory.h"

/* Zeroed is empty. An arena may be moved by assignment. */
struct arena {
    struct arena_block *newest;
};

/* Zeroed memory, aligned for any type. */
__attribute__((returns_nonnull)) void *arena_new(struct arena *arena, size_t size_bytes);
/* The same, not zeroed. */
__attribute__((returns_nonnull)) void *arena_reserve(struct arena *arena, size_t size_bytes);
#define arena_array(arena, type, count) ((type *)arena_new(arena, sizeof(type) * (count)))

void *arena_copy(struct arena *arena, const void *bytes, size_t size_bytes);
/* NULL gives NULL. */
char *arena_string(struct arena *arena, const char *text);
char *arena_string_bytes(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);

void arena_fini(struct arena *arena);
#define auto_arena __attribute__((cleanup(arena_fini)))
