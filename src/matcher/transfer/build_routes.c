#include "files/index_format.h"
#include "files/path.h"
#include "matcher/blobs/chunks.h"
#include "matcher/transfer/exchange.h"
#include "model/names.h"

enum {
    INDEX_PIECE_BYTES = 512 * KIB,
};

static bool check_chunks(struct exchange *exchange, const struct index *index, struct error *err)
{
    for (size_t i = 0; i < index->chunk_count; i++) {
        const struct chunk *chunk = &index->chunks[i];
        if (atomic_load(exchange_cancelled(exchange)))
            return error_set(err, "the request was cut short");
        if (chunks_size(exchange_blobs(exchange), &chunk->hash) != chunk->size_bytes)
            return error_set(err, "no chunk %s of %u bytes has been uploaded, which %s needs",
                             hash_text(&chunk->hash).text, chunk->size_bytes,
                             path_text(index->entries[chunk->entry].path).text);
    }
    return true;
}

static bool serve_put(struct exchange *exchange, void *context, struct error *err)
{
    const char *build = context;
    if (!build_id_is_valid(build))
        return error_set(err, "a build's id is %d lower-case hex digits", BUILD_ID_LENGTH);

    auto_buffer struct buffer encoded = {0};
    struct index index = {0};
    bool is_whole = exchange_read_all(exchange, &encoded, err) &&
                    index_decode(&index, build, &encoded, err) &&
                    check_chunks(exchange, &index, err);
    index_fini(&index);
    return is_whole && blobs_put_build(exchange_blobs(exchange), build, &encoded, err);
}

void transfer_put_build(struct transfers *transfers, struct http_request *request,
                        const char *build)
{
    static const struct exchange_route route = {LANE_UPLOAD, INDEX_MAX_ENCODED_BYTES, serve_put};
    exchange_start_take(transfers, request, &route, string_copy(build));
}

static bool serve_get(struct exchange *exchange, void *context, struct error *err)
{
    const char *build = context;
    struct blobs *blobs = exchange_blobs(exchange);
    if (!blobs_has_build(blobs, build)) {
        exchange_set_not_found(exchange, "build_not_found");
        return error_set(err, "the matcher has no build %s", path_text(build).text);
    }

    auto_buffer struct buffer piece = {0};
    for (uint64_t offset = 0;; offset += INDEX_PIECE_BYTES) {
        if (!blobs_read_build(blobs, build, offset, INDEX_PIECE_BYTES, &piece, err))
            return false;
        if (piece.length == 0)
            return true;
        if (!exchange_write(exchange, &piece, err))
            return false;
    }
}

void transfer_get_build(struct transfers *transfers, struct http_request *request,
                        const char *build)
{
    static const struct exchange_route route = {LANE_FETCH, 0, serve_get};
    exchange_start_take(transfers, request, &route, string_copy(build));
}
