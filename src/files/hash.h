/* The address of a chunk or a build: BLAKE2b-256. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HASH_BYTES = 32,
};

struct hash {
    uint8_t bytes[HASH_BYTES];
};

struct hash_text {
    char text[2 * HASH_BYTES + 1];
};

struct hash hash_of(const void *bytes, size_t length);
/* Orders as memcmp does. */
int hash_compare(const struct hash *a, const struct hash *b);
bool hash_matches(const struct hash *hash, const void *bytes, size_t length);
struct hash_text hash_text(const struct hash *hash);
