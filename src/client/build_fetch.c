/* Chunks are written straight to their places in the build's files. Each comes from the first
 * source that has it: an interrupted fetch, another unpacked build, or the matcher. */
#include "client/build_fetch.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "client/build_cache.h"
#include "client/build_call.h"
#include "files/chunk_io.h"
#include "files/chunk_map.h"
#include "files/index_format.h"
#include "files/path.h"
#include "files/record.h"
#include "files/unpack.h"

struct fetch {
    struct client *client;
    const char *build;
    int cache_fd;
    struct index index;

    bool is_resumed;
    struct chunk_map map;
    struct chunk_io io;
    bool *is_placed; /* for each of the index's chunks */
    size_t missing_count;

    struct record_codec codec;
    struct buffer received;
};

static bool fetch_goes_on(const struct fetch *fetch, struct error *err)
{
    const atomic_bool *cancelled = client_cancelled(fetch->client);
    return cancelled == NULL || !atomic_load(cancelled) || error_set(err, "it was cancelled");
}

static bool *fetch_placed(const struct fetch *fetch, const struct chunk *chunk)
{
    return &fetch->is_placed[chunk - fetch->index.chunks];
}

/* A hash's places are filled together, so the first speaks for all. */
static bool fetch_lacks(const struct fetch *fetch, const struct hash *hash)
{
    struct chunk_places places = chunk_map_find(&fetch->map, hash);
    return places.count > 0 && !*fetch_placed(fetch, places.chunks[0]);
}

static bool is_all_zeros(const char *bytes, size_t length)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, length - 1) == 0;
}

/* Puts a verified chunk everywhere that it belongs. */
static bool fetch_place(struct fetch *fetch, const struct hash *hash, const char *contents,
                        size_t size_bytes, struct error *err)
{
    struct chunk_places places = chunk_map_find(&fetch->map, hash);
    bool is_hole = is_all_zeros(contents, size_bytes);
    for (size_t i = 0; i < places.count; i++) {
        const struct chunk *chunk = places.chunks[i];
        if (*fetch_placed(fetch, chunk))
            continue;
        if (chunk->size_bytes != size_bytes)
            return error_set(err, "the index gives chunk %s a wrong size", hash_text(hash).text);
        /* Zeros stay a hole, unless a crash may have left something else there. */
        bool is_there = is_hole && (!fetch->is_resumed || chunk_io_read(&fetch->io, chunk, err));
        if (!fetch_goes_on(fetch, err) ||
            (!is_there && !chunk_io_write(&fetch->io, chunk, contents, err)))
            return false;
        *fetch_placed(fetch, chunk) = true;
        fetch->missing_count--;
    }
    return true;
}

/* What cannot be read from a folder, or has changed there, is simply still missing. */
static bool fetch_copy_from(struct fetch *fetch, const struct index *index, int root_fd,
                            struct error *err)
{
    struct chunk_io io;
    chunk_io_init(&io, index, root_fd, O_RDONLY);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < index->chunk_count; i++) {
        const struct chunk *chunk = &index->chunks[i];
        if (!fetch_lacks(fetch, &chunk->hash))
            continue;
        const char *contents = chunk_io_read(&io, chunk, err);
        if (contents != NULL && index == &fetch->index) {
            *fetch_placed(fetch, chunk) = true;
            fetch->missing_count--;
        }
        goes_on = fetch_goes_on(fetch, err) &&
                  (!contents || fetch_place(fetch, &chunk->hash, contents, chunk->size_bytes, err));
    }
    chunk_io_fini(&io);
    return goes_on;
}

static bool fetch_copy_from_donors(struct fetch *fetch, struct error *err)
{
    struct cache_donors donors;
    cache_list_donors(fetch->cache_fd, &donors);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < donors.count && fetch->missing_count > 0; i++) {
        const char *donor = donors.items[i].build.text;
        auto_close int root_fd = openat(fetch->cache_fd, donor, O_PATH | O_DIRECTORY | O_CLOEXEC);
        struct index index = {0};
        if (root_fd >= 0 && cache_read_index(fetch->cache_fd, donor, &index, err))
            goes_on = fetch_copy_from(fetch, &index, root_fd, err);
        index_fini(&index);
    }
    return goes_on;
}

static bool fetch_on_record(const struct record *record, void *context, struct error *err)
{
    return fetch_place(context, &record->hash, record->contents, record->size_bytes, err);
}

static bool fetch_on_data(const char *bytes, size_t length, void *context, struct error *err)
{
    struct fetch *fetch = context;
    buffer_append(&fetch->received, bytes, length);
    return record_drain(&fetch->codec, &fetch->received, fetch_on_record, fetch, err);
}

/* Asks for a batch of the missing chunks from `*next` on. */
static bool fetch_download_batch(struct fetch *fetch, size_t *next, struct error *err)
{
    auto_buffer struct buffer hashes = {0};
    uint64_t batch_bytes = 0;
    while (*next < fetch->index.chunk_count && batch_bytes < BUILD_BATCH_BYTES &&
           hashes.length < BATCH_MAX_CHUNKS * HASH_BYTES) {
        const struct chunk *chunk = &fetch->index.chunks[(*next)++];
        if (*fetch_placed(fetch, chunk) || !chunk_map_is_first(&fetch->map, chunk))
            continue;
        buffer_append(&hashes, chunk->hash.bytes, HASH_BYTES);
        batch_bytes += chunk->size_bytes;
    }
    if (hashes.length == 0)
        return error_set(err, "the matcher did not send every chunk that it was asked for");

    struct client_request request = build_request("POST", "/v1/chunks/fetch", &hashes);
    request.on_data = fetch_on_data;
    request.context = fetch;
    auto_reply struct client_reply reply = {0};
    return client_call(fetch->client, &request, &reply, err);
}

static bool fetch_fill(struct fetch *fetch, int root_fd, struct error *err)
{
    auto_free bool *is_placed = memory_new(fetch->index.chunk_count + 1);
    fetch->is_placed = is_placed;
    fetch->missing_count = fetch->index.chunk_count;
    chunk_map_init(&fetch->map, &fetch->index);
    chunk_io_init(&fetch->io, &fetch->index, root_fd, O_RDWR);
    fetch->io.will_be_synced = true;

    bool goes_on = (!fetch->is_resumed || fetch_copy_from(fetch, &fetch->index, root_fd, err)) &&
                   fetch_copy_from_donors(fetch, err);
    for (size_t next = 0; goes_on && fetch->missing_count > 0;)
        goes_on = fetch_download_batch(fetch, &next, err);

    fetch->is_placed = NULL;
    chunk_map_fini(&fetch->map);
    chunk_io_fini(&fetch->io);
    record_codec_fini(&fetch->codec);
    buffer_fini(&fetch->received);
    return goes_on;
}

static bool index_on_data(const char *bytes, size_t length, void *context, struct error *err)
{
    struct buffer *encoded = context;
    if (encoded->length + length > INDEX_MAX_ENCODED_BYTES)
        return error_limit(err, "its index is larger than the limit of %s",
                           size_text(INDEX_MAX_BYTES).text);
    buffer_append(encoded, bytes, length);
    return true;
}

static bool fetch_index(struct fetch *fetch, struct error *err)
{
    if (cache_read_index(fetch->cache_fd, fetch->build, &fetch->index, err))
        return true;
    index_fini(&fetch->index);

    auto_buffer struct buffer encoded = {0};
    auto_free char *path = string_format("/v1/builds/%s", fetch->build);
    struct client_request request = build_request("GET", path, NULL);
    request.on_data = index_on_data;
    request.context = &encoded;
    auto_reply struct client_reply reply = {0};
    return client_call(fetch->client, &request, &reply, err) &&
           index_decode(&fetch->index, fetch->build, &encoded, err) &&
           file_replace(fetch->cache_fd, cache_name(fetch->build, CACHE_INDEX).text, encoded.data,
                        encoded.length, S_IRUSR | S_IWUSR, SURVIVES_KILL, err);
}

static bool fetch_unpack(struct fetch *fetch, struct error *err)
{
    struct cache_name partial = cache_name(fetch->build, CACHE_PARTIAL);
    fetch->is_resumed = faccessat(fetch->cache_fd, partial.text, F_OK, 0) == 0;
    auto_close int root_fd = folder_open_or_make(fetch->cache_fd, partial.text, S_IRWXU, err);
    if (root_fd < 0 ||
        !unpack_prepare(&fetch->index, root_fd, client_cancelled(fetch->client), err) ||
        !fetch_fill(fetch, root_fd, err) || !unpack_finish(&fetch->index, root_fd, err))
        return false;
    if (renameat(fetch->cache_fd, partial.text, fetch->cache_fd, fetch->build) < 0 ||
        fsync(fetch->cache_fd) < 0)
        return error_errno(err, "put it in the cache");
    return true;
}

bool build_fetch(struct client *client, const char *cache_dir, const char *build, struct error *err)
{
    if (!build_id_is_valid(build))
        return error_set(err, "%s is not a build's id", path_text(build).text);
    auto_close int cache_fd = folder_open_or_make(AT_FDCWD, cache_dir, 0755, err);
    if (cache_fd < 0)
        return false;
    if (faccessat(cache_fd, build, F_OK, 0) == 0)
        return true;
    cache_sweep(cache_fd);

    struct fetch fetch = {.client = client, .build = build, .cache_fd = cache_fd};
    bool is_fetched = fetch_index(&fetch, err) && fetch_unpack(&fetch, err);
    index_fini(&fetch.index);
    return is_fetched || error_wrap(err, "fetch build %.12s", build);
}
