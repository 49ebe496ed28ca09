#include "matcher/images/stored_build.h"

#include <string.h>

#include "files/index_format.h"
#include "files/record.h"
#include "matcher/blobs/chunks.h"

struct receiver {
    chunk_handler *on_data;
    void *context;
};

bool stored_build_open(struct stored_build *stored, struct blobs *blobs, const char *build,
                       struct error *err)
{
    *stored = (struct stored_build){.blobs = blobs};
    auto_buffer struct buffer encoded = {0};
    for (size_t asked = 0; encoded.length == asked; asked += BLOB_PIECE_BYTES) {
        if (!blobs_read_build(blobs, build, asked, BLOB_PIECE_BYTES, &encoded, err))
            return false;
    }
    return index_decode(&stored->index, build, &encoded, err);
}

void stored_build_fini(struct stored_build *stored)
{
    index_fini(&stored->index);
    *stored = (struct stored_build){0};
}

const struct entry *stored_build_find(const struct stored_build *stored, const char *path)
{
    const struct entry *entry = index_find(&stored->index, path, strlen(path));
    return entry != NULL && entry->kind == ENTRY_FILE ? entry : NULL;
}

uint64_t stored_build_narrow(const struct stored_build *stored, struct entry *file,
                             struct byte_range range)
{
    const struct chunk *chunks = stored->index.chunks;
    while (chunks[file->first_chunk + file->chunk_count - 1].offset >= range.end)
        file->chunk_count--;
    while (file->chunk_count > 1 && chunks[file->first_chunk + 1].offset <= range.first) {
        file->first_chunk++;
        file->chunk_count--;
    }
    return chunks[file->first_chunk].offset;
}

static bool on_record(const struct record *record, void *context, struct error *err)
{
    const struct receiver *receiver = context;
    return receiver->on_data(record->contents, record->size_bytes, receiver->context, err);
}

bool stored_build_stream(const struct stored_build *stored, const struct entry *file,
                         chunk_handler *on_data, void *context, struct error *err)
{
    struct receiver receiver = {on_data, context};
    struct record_codec codec = {0};
    auto_buffer struct buffer record = {0};
    bool is_read = true;
    for (size_t i = 0; is_read && i < file->chunk_count; i++) {
        const struct chunk *chunk = &stored->index.chunks[file->first_chunk + i];
        is_read = chunks_read(stored->blobs, &chunk->hash, &record, err) &&
                  record_drain(&codec, &record, on_record, &receiver, err) &&
                  (record.length == 0 || error_set(err, "a stored chunk is cut short"));
    }
    record_codec_fini(&codec);
    return is_read;
}

static bool gather(const char *bytes, size_t length, void *context, struct error *err)
{
    buffer_append(context, bytes, length);
    return true;
}

bool stored_build_read(const struct stored_build *stored, const char *path, struct buffer *contents,
                       struct error *err)
{
    const struct entry *file = stored_build_find(stored, path);
    if (file == NULL)
        return error_set(err, "%s is missing", path);
    if (file->size_bytes > IMAGE_JSON_MAX_BYTES)
        return error_set(err, "%s is larger than the limit of %s", path,
                         size_text(IMAGE_JSON_MAX_BYTES).text);
    return stored_build_stream(stored, file, gather, contents, err);
}

bool stored_build_is_image(const struct stored_build *stored)
{
    return stored_build_find(stored, LAYOUT_MARKER) != NULL &&
           stored_build_find(stored, LAYOUT_INDEX) != NULL;
}

static bool read_part(struct buffer *contents, const char *path, void *context, struct error *err)
{
    return stored_build_read(context, path, contents, err);
}

bool stored_build_read_image(const struct stored_build *stored, struct image *image,
                             struct error *err)
{
    if (!image_read_through(image, read_part, (void *)stored, err))
        return false;
    for (size_t i = 0; i < image->layer_count; i++) {
        if (stored_build_find(stored, digest_path(&image->layers[i].digest).text) == NULL)
            return error_set(err, "layer %zu of the image is missing", i + 1);
    }
    return true;
}
