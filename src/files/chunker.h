/* Cuts a file where its contents say, so that an insertion changes only the chunks around it.
 *
 * The cuts are part of a build's id. Other cuts would still make valid builds, but every build
 * would be uploaded and fetched anew.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/units.h"

enum {
    CHUNK_MIN_BYTES = 32 * KIB, /* but for a file's last */
    CHUNK_USUAL_BYTES = 128 * KIB,
    CHUNK_MAX_BYTES = 512 * KIB,
};

typedef bool chunk_handler(const char *bytes, size_t length, void *context, struct error *err);

struct chunker {
    uint64_t gear[256];
    struct buffer pending;
    chunk_handler *on_chunk;
    void *context;
};

void chunker_init(struct chunker *chunker, chunk_handler *on_chunk, void *context);
void chunker_fini(struct chunker *chunker);

/* The cuts do not depend on how a file is divided among calls. Fails when `on_chunk` does. */
bool chunker_write(struct chunker *chunker, const void *bytes, size_t length, struct error *err);
/* Hands over the rest of the file, and is ready for the next. */
bool chunker_end_file(struct chunker *chunker, struct error *err);
