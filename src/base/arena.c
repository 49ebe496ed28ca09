#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* A block for each allocation, so that AddressSanitizer sees its end. */
    FIRST_BLOCK_BYTES = 0,
    LARGEST_BLOCK_BYTES = 0,
#else
    /* Small, as every room and server has one; most of theirs fit in it. */
    FIRST_BLOCK_BYTES = 160,
    LARGEST_BLOCK_BYTES = 64 * 1024,
#endif
};

struct arena_block {
    struct arena_block *older;
    size_t used_bytes;
    size_t size_bytes;
    alignas(max_align_t) char bytes[];
};

static void *reserve(struct arena *arena, size_t size_bytes, size_t alignment)
{
    struct arena_block *block = arena->newest;
    size_t start = block == NULL ? 0 : (block->used_bytes + alignment - 1) & ~(alignment - 1);
    if (block == NULL || start > block->size_bytes || block->size_bytes - start < size_bytes) {
        size_t usual_bytes =
            block == NULL ? FIRST_BLOCK_BYTES : MIN(block->size_bytes * 4, LARGEST_BLOCK_BYTES);
        size_t block_bytes = MAX(usual_bytes, size_bytes);
        block = memory_resize(NULL, 1, sizeof(*block) + block_bytes);
        *block = (struct arena_block){.older = arena->newest, .size_bytes = block_bytes};
        arena->newest = block;
        start = 0;
    }
    block->used_bytes = start + size_bytes;
    return block->bytes + start;
}

void *arena_reserve(struct arena *arena, size_t size_bytes)
{
    return reserve(arena, size_bytes, alignof(max_align_t));
}

void *arena_new(struct arena *arena, size_t size_bytes)
{
    return memset(arena_reserve(arena, size_bytes), 0, size_bytes);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size_bytes)
{
    void *copy = arena_reserve(arena, size_bytes);
    return size_bytes == 0 ? copy : memcpy(copy, bytes, size_bytes);
}

char *arena_string(struct arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_string_bytes(arena, text, strlen(text));
}

char *arena_string_bytes(struct arena *arena, const char *text, size_t length)
{
    char *copy = reserve(arena, length + 1, 1);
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
