/* Allocation that cannot fail: running out of memory aborts, so check outside sizes first. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

/* Zeroed memory. */
__attribute__((returns_nonnull)) void *memory_new(size_t size_bytes);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t item_bytes);

/* Makes room for one more item in an array that holds `count`, and returns the array. */
__attribute__((returns_nonnull)) void *memory_grow(void *items, size_t *capacity, size_t count,
                                                   size_t item_bytes);

/* NULL gives NULL. */
char *string_copy(const char *text);
char *string_copy_bytes(const char *text, size_t length);
PRINTF_LIKE(1) char *string_format(const char *format, ...);

static inline void memory_cleanup(void *variable)
{
    free(*(void **)variable);
}

#define auto_free __attribute__((cleanup(memory_cleanup)))

/* Moves a pointer out of an auto_ variable. */
#define take_pointer(variable)                        \
    ({                                                \
        __typeof__(*(variable)) taken_ = *(variable); \
        *(variable) = NULL;                           \
        taken_;                                       \
    })
