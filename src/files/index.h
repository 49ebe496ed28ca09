/* What a build holds: its entries, and the chunks that make up each file.
 *
 * An index is made in two steps: add every entry and sort them, then add each file's chunks.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "files/hash.h"

/* The values are stored. */
enum entry_kind {
    ENTRY_FOLDER = 'd',
    ENTRY_FILE = 'f',
    ENTRY_LINK = 'l',
    ENTRY_OUTER_LINK = 'o', /* known to lead out of the build */
};

enum {
    ENTRY_MODE_MASK = 0777,
};

struct entry {
    const char *path;
    const char *target; /* of a link */
    enum entry_kind kind;
    uint16_t mode; /* 0 for a link */
    uint64_t size_bytes;
    uint32_t first_chunk;
    uint32_t chunk_count;
};

/* One stretch of one file. */
struct chunk {
    struct hash hash;
    uint32_t size_bytes;
    uint32_t entry;
    uint64_t offset;
};

/* Zeroed is empty. */
struct index {
    struct arena arena;
    struct entry *entries;
    size_t entry_count;
    size_t entry_capacity;
    struct chunk *chunks;
    size_t chunk_count;
    size_t chunk_capacity;

    uint64_t file_count;
    uint64_t size_bytes;
    size_t encoded_bytes; /* at most; what INDEX_MAX_BYTES bounds */
};

void index_fini(struct index *index);

/* Copies the entry. Fails on a bad path, and at the build's limits. */
bool index_add(struct index *index, const struct entry *entry, struct error *err);
/* By path, byte by byte, which puts a folder before what it holds. */
void index_sort(struct index *index);
/* In a sorted index; NULL if there is none. */
struct entry *index_find(const struct index *index, const char *path, size_t length);

/* Adds the file's next chunk. One file's chunks must be added without another's between them. */
bool index_add_chunk(struct index *index, struct entry *file, const struct hash *hash,
                     size_t size_bytes, struct error *err);
