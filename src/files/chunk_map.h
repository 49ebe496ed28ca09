/* Finds all the places in a build that hold the same chunk. */
#pragma once

#include "files/index.h"

/* Borrows the index, which must not change meanwhile. */
struct chunk_map {
    const struct chunk **by_hash;
    size_t count;
};

struct chunk_places {
    const struct chunk *const *chunks; /* in the index's order */
    size_t count;
};

void chunk_map_init(struct chunk_map *map, const struct index *index);
void chunk_map_fini(struct chunk_map *map);

struct chunk_places chunk_map_find(const struct chunk_map *map, const struct hash *hash);
/* Whether no earlier chunk of the index has the same hash. */
bool chunk_map_is_first(const struct chunk_map *map, const struct chunk *chunk);
