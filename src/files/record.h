/* A chunk as it travels and as the matcher stores it: its hash, its size, the length of what
 * follows, and its bytes, which are a zstd frame if they are fewer than its size. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "files/chunker.h"
#include "files/hash.h"

enum {
    RECORD_HEAD_BYTES = HASH_BYTES + 4 + 4,
    RECORD_MAX_BYTES = RECORD_HEAD_BYTES + CHUNK_MAX_BYTES,
};

struct record {
    struct hash hash;
    uint32_t size_bytes;
    const char *contents; /* size_bytes of them, which match the hash */
    const char *encoded;  /* the whole record */
    size_t encoded_length;
};

/* Keeps zstd's working memory from one record to the next. Zeroed is ready. */
struct record_codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    struct buffer scratch;
};

void record_codec_fini(struct record_codec *codec);

void record_append(struct record_codec *codec, struct buffer *out, const struct hash *hash,
                   const char *contents, size_t size_bytes);

/* Fills in the hash, size_bytes and encoded_length. False if the lengths cannot be right. */
bool record_parse_head(struct record *record, const char head[RECORD_HEAD_BYTES]);

typedef bool record_handler(const struct record *record, void *context, struct error *err);

/* Verifies and hands over each whole record at the front of `pending`, and removes it. */
bool record_drain(struct record_codec *codec, struct buffer *pending, record_handler *on_record,
                  void *context, struct error *err);
