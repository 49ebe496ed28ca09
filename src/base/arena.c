#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    /* Small, as a million seats have one each. */
    FIRST_BLOCK_BYTES = 96,
    LARGEST_BLOCK_BYTES = 64 * 1024,
};

struct arena_block {
    struct arena_block *older;
    size_t used_bytes;
    size_t size_bytes;
    alignas(max_align_t) char bytes[];
};

static void *reserve(struct arena *arena, size_t size_bytes)
{
    size_bytes = (size_bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);

    struct arena_block *block = arena->newest;
    if (block == NULL || block->size_bytes - block->used_bytes < size_bytes) {
        size_t usual_bytes =
            block == NULL ? FIRST_BLOCK_BYTES : MIN(block->size_bytes * 4, LARGEST_BLOCK_BYTES);
        size_t block_bytes = MAX(usual_bytes, size_bytes);
        block = memory_resize(NULL, 1, sizeof(*block) + block_bytes);
        *block = (struct arena_block){.older = arena->newest, .size_bytes = block_bytes};
        arena->newest = block;
    }
    void *memory = block->bytes + block->used_bytes;
    block->used_bytes += size_bytes;
    return memory;
}

void *arena_new(struct arena *arena, size_t size_bytes)
{
    return memset(reserve(arena, size_bytes), 0, size_bytes);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size_bytes)
{
    void *copy = reserve(arena, size_bytes);
    return size_bytes == 0 ? copy : memcpy(copy, bytes, size_bytes);
}

char *arena_string(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_copy(arena, text, strlen(text) + 1);
}

char *arena_string_bytes(struct arena *arena, const char *text, size_t length)
{
    char *copy = reserve(arena, length + 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size_bytes = (size_t)MAX(length, 0) + 1;
    char *text = arena_new(arena, size_bytes);
    va_start(arguments, format);
    vsnprintf(text, size_bytes, format, arguments);
    va_end(arguments);
    return text;
}

void arena_fini(struct arena *arena)
{
    while (arena->newest != NULL) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
