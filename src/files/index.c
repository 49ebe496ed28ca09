#include "files/index.h"

#include <assert.h>
#include <string.h>

#include "files/build_limits.h"
#include "files/path.h"

enum {
    /* An entry's kind, mode, size and NULs, with room to spare for the index's first line. */
    ENTRY_OVERHEAD_BYTES = 32,
    CHUNK_OVERHEAD_BYTES = HASH_BYTES + 4,
};

void index_fini(struct index *index)
{
    arena_fini(&index->arena);
    free(index->entries);
    free(index->chunks);
    *index = (struct index){0};
}

static bool index_grow(struct index *index, size_t extra_bytes, struct error *err)
{
    index->encoded_bytes += extra_bytes;
    if (index->encoded_bytes > INDEX_MAX_BYTES)
        return error_limit(err, "the build's list of files is larger than the limit of %s",
                           size_text(INDEX_MAX_BYTES).text);
    return true;
}

bool index_add(struct index *index, const struct entry *entry, struct error *err)
{
    if (!path_check(entry->path, err))
        return false;
    size_t target_length = entry->target == NULL ? 0 : strlen(entry->target);
    if (entry->target != NULL && (target_length == 0 || target_length > PATH_MAX_BYTES))
        return error_set(err, "the target of the link %s must be 1 to %d bytes long",
                         path_text(entry->path).text, PATH_MAX_BYTES);
    if (index->entry_count == BUILD_MAX_ENTRIES)
        return error_limit(err, "the build has more than the limit of %d files and folders",
                           BUILD_MAX_ENTRIES);
    if (entry->size_bytes > BUILD_MAX_BYTES - index->size_bytes)
        return error_limit(err, "with %s, the build is larger than the limit of %s",
                           path_text(entry->path).text, size_text(BUILD_MAX_BYTES).text);
    if (!index_grow(index, ENTRY_OVERHEAD_BYTES + strlen(entry->path) + target_length, err))
        return false;

    index->entries = memory_grow(index->entries, &index->entry_capacity, index->entry_count,
                                 sizeof(*index->entries));
    index->entries[index->entry_count++] = (struct entry){
        .path = arena_string(&index->arena, entry->path),
        .target = arena_string(&index->arena, entry->target),
        .kind = entry->kind,
        .mode = entry->mode,
        .size_bytes = entry->size_bytes,
    };
    index->file_count += entry->kind == ENTRY_FILE;
    index->size_bytes += entry->size_bytes;
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->path, ((const struct entry *)b)->path);
}

void index_sort(struct index *index)
{
    assert(index->chunk_count == 0);
    if (index->entry_count > 0)
        qsort(index->entries, index->entry_count, sizeof(*index->entries), compare_entries);
}

struct entry *index_find(const struct index *index, const char *path, size_t length)
{
    for (size_t low = 0, high = index->entry_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct entry *entry = &index->entries[middle];
        int order = strncmp(entry->path, path, length);
        if (order == 0 && entry->path[length] == '\0')
            return entry;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

bool index_add_chunk(struct index *index, struct entry *file, const struct hash *hash,
                     size_t size_bytes, struct error *err)
{
    if (!index_grow(index, CHUNK_OVERHEAD_BYTES, err))
        return false;

    struct chunk chunk = {
        .hash = *hash,
        .size_bytes = (uint32_t)size_bytes,
        .entry = (uint32_t)(file - index->entries),
    };
    if (file->chunk_count++ == 0) {
        file->first_chunk = (uint32_t)index->chunk_count;
    } else {
        const struct chunk *previous = &index->chunks[index->chunk_count - 1];
        assert(previous->entry == chunk.entry);
        chunk.offset = previous->offset + previous->size_bytes;
    }
    index->chunks =
        memory_grow(index->chunks, &index->chunk_capacity, index->chunk_count, sizeof(chunk));
    index->chunks[index->chunk_count++] = chunk;
    return true;
}
