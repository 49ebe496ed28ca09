#include "files/record.h"

#include <string.h>
#include <zstd.h>

#include "files/big_endian.h"

enum {
    /* Less than this is not worth every cluster's time to decompress. */
    SMALLEST_SAVING_PERCENT = 3,
};

void record_codec_fini(struct record_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    buffer_fini(&codec->scratch);
}

void record_append(struct record_codec *codec, struct buffer *out, const struct hash *hash,
                   const char *contents, size_t size_bytes)
{
    if (codec->compressor == NULL && (codec->compressor = ZSTD_createCCtx()) == NULL)
        abort();
    size_t space_bytes = ZSTD_compressBound(size_bytes);
    char *packed = buffer_reserve(&codec->scratch, space_bytes);
    size_t length = ZSTD_compressCCtx(codec->compressor, packed, space_bytes, contents, size_bytes,
                                      ZSTD_CLEVEL_DEFAULT);
    bool helps =
        !ZSTD_isError(length) && length < size_bytes * (100 - SMALLEST_SAVING_PERCENT) / 100;
    if (!helps)
        length = size_bytes;

    buffer_append(out, hash->bytes, HASH_BYTES);
    big_endian_append(out, size_bytes, 4);
    big_endian_append(out, length, 4);
    buffer_append(out, helps ? packed : contents, length);
}

bool record_parse_head(struct record *record, const char head[RECORD_HEAD_BYTES])
{
    uint64_t length = big_endian_read(head + HASH_BYTES + 4, 4);
    *record = (struct record){
        .size_bytes = (uint32_t)big_endian_read(head + HASH_BYTES, 4),
        .encoded_length = RECORD_HEAD_BYTES + length,
    };
    memcpy(record->hash.bytes, head, HASH_BYTES);
    return length > 0 && length <= record->size_bytes && record->size_bytes <= CHUNK_MAX_BYTES;
}

static bool record_open(struct record_codec *codec, struct record *record, const char *encoded)
{
    size_t length = record->encoded_length - RECORD_HEAD_BYTES;
    record->encoded = encoded;
    record->contents = encoded + RECORD_HEAD_BYTES;
    if (length < record->size_bytes) {
        if (codec->decompressor == NULL && (codec->decompressor = ZSTD_createDCtx()) == NULL)
            abort();
        char *plain = buffer_reserve(&codec->scratch, record->size_bytes);
        if (ZSTD_decompressDCtx(codec->decompressor, plain, record->size_bytes, record->contents,
                                length) != record->size_bytes)
            return false;
        record->contents = plain;
    }
    return hash_matches(&record->hash, record->contents, record->size_bytes);
}

bool record_drain(struct record_codec *codec, struct buffer *pending, record_handler *on_record,
                  void *context, struct error *err)
{
    size_t offset = 0;
    while (pending->length - offset >= RECORD_HEAD_BYTES) {
        struct record record;
        if (!record_parse_head(&record, pending->data + offset))
            return error_set(err, "a chunk is malformed, or larger than the limit of %s",
                             size_text(CHUNK_MAX_BYTES).text);
        if (record.encoded_length > pending->length - offset)
            break;
        if (!record_open(codec, &record, pending->data + offset))
            return error_set(err, "chunk %s does not match its hash", hash_text(&record.hash).text);
        if (!on_record(&record, context, err))
            return false;
        offset += record.encoded_length;
    }
    buffer_consume(pending, offset);
    return true;
}
