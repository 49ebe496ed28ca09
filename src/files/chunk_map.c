#include "files/chunk_map.h"

static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = *(const struct chunk *const *)left;
    const struct chunk *b = *(const struct chunk *const *)right;
    int order = hash_compare(&a->hash, &b->hash);
    return order != 0 ? order : (a > b) - (a < b);
}

void chunk_map_init(struct chunk_map *map, const struct index *index)
{
    map->count = index->chunk_count;
    map->by_hash = memory_resize(NULL, map->count + 1, sizeof(*map->by_hash));
    for (size_t i = 0; i < map->count; i++)
        map->by_hash[i] = &index->chunks[i];
    qsort(map->by_hash, map->count, sizeof(*map->by_hash), compare_chunks);
}

void chunk_map_fini(struct chunk_map *map)
{
    free(map->by_hash);
    *map = (struct chunk_map){0};
}

static size_t count_before(const struct chunk_map *map, const struct hash *hash, bool counts_equal)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = hash_compare(&map->by_hash[middle]->hash, hash);
        if (order < 0 || (order == 0 && counts_equal))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct chunk_places chunk_map_find(const struct chunk_map *map, const struct hash *hash)
{
    size_t first = count_before(map, hash, false);
    return (struct chunk_places){map->by_hash + first, count_before(map, hash, true) - first};
}

bool chunk_map_is_first(const struct chunk_map *map, const struct chunk *chunk)
{
    return map->by_hash[count_before(map, &chunk->hash, false)] == chunk;
}
