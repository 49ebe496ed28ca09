#include "base/file.h"
#include "base/log.h"
#include "files/archive_scan.h"
#include "files/index_format.h"
#include "files/record.h"
#include "matcher/blobs/chunks.h"
#include "matcher/blobs/claims.h"
#include "matcher/transfer/exchange.h"

struct import {
    void (*on_done)(struct http_request *request, const struct imported_build *imported,
                    void *context);
    void *context;
    struct archive_contents contents;
    struct hash_text build;
};

/* A zip is read from its end, so the body goes to a file first. */
static bool spool_body(struct exchange *exchange, int fd, struct error *err)
{
    auto_buffer struct buffer piece = {0};
    for (bool is_whole = false; !is_whole; buffer_truncate(&piece, 0)) {
        if (!exchange_read(exchange, &piece, &is_whole, err))
            return false;
        if (!fd_write_all(fd, piece.data, piece.length))
            return error_errno(err, "store the archive");
    }
    return true;
}

struct packer {
    struct chunk_batch batch;
    struct record_codec codec;
    struct buffer record;
};

static bool packer_on_chunk(const struct hash *hash, const char *bytes, size_t length,
                            void *context, struct error *err)
{
    struct packer *packer = context;
    if (!chunk_batch_lacks(&packer->batch, hash))
        return true;
    buffer_truncate(&packer->record, 0);
    record_append(&packer->codec, &packer->record, hash, bytes, length);
    return chunk_batch_add(&packer->batch, hash, packer->record.data, packer->record.length, err);
}

/* One batch for all, so that an archive that turns out damaged leaves nothing behind. */
static bool store_chunks(struct exchange *exchange, int *fd, struct archive_contents *contents,
                         struct error *err)
{
    struct packer packer = {0};
    struct archive_sink sink = {packer_on_chunk, &packer, exchange_cancelled(exchange)};
    bool is_scanned = chunk_batch_init(&packer.batch, exchange_blobs(exchange), err) &&
                      archive_scan(contents, *fd, &sink, err);
    /* Closed before the sync, which would otherwise write it to the disk for nothing. */
    fd_close(fd);
    bool is_stored = is_scanned && chunk_batch_commit(&packer.batch, err);
    chunk_batch_fini(&packer.batch);
    record_codec_fini(&packer.codec);
    buffer_fini(&packer.record);
    return is_stored;
}

static bool import_serve(struct exchange *exchange, void *context, struct error *err)
{
    struct import *import = context;
    struct blobs *blobs = exchange_blobs(exchange);
    auto_close int fd = blobs_open_scratch(blobs, err);
    if (fd < 0 || !spool_body(exchange, fd, err))
        return false;

    /* The chunks that are found to be stored already must stay until the index names them. */
    claims_hold(blobs);
    bool is_stored = store_chunks(exchange, &fd, &import->contents, err);
    if (is_stored) {
        auto_buffer struct buffer encoded = {0};
        import->build = index_encode(&import->contents.index, &encoded);
        is_stored = blobs_put_build(blobs, import->build.text, &encoded, err);
    }
    claims_release(blobs);
    return is_stored;
}

static void import_conclude(struct http_request *request, void *context)
{
    struct import *import = context;
    struct imported_build imported = {
        .build = import->build.text,
        .manifest_name = import->contents.manifest_name,
        .manifest = buffer_text(&import->contents.manifest),
        .manifest_length = import->contents.manifest.length,
    };
    if (request != NULL && import->contents.warning != NULL)
        log_warning("%s: %s", http_path(request), import->contents.warning);
    import->on_done(request, request == NULL ? NULL : &imported, import->context);
    archive_contents_fini(&import->contents);
}

void transfer_import_archive(struct transfers *transfers, struct http_request *request,
                             void (*on_done)(struct http_request *request,
                                             const struct imported_build *imported, void *context),
                             void *context)
{
    static const struct exchange_route route = {LANE_ARCHIVE, BUILD_MAX_BYTES, import_serve,
                                                import_conclude};
    struct import *import = memory_new(sizeof(*import));
    *import = (struct import){.on_done = on_done, .context = context};
    exchange_start_take(transfers, request, &route, import);
}
