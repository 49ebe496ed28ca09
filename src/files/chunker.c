#include "files/chunker.h"

/* A gear hash with FastCDC's two thresholds: a cut is unlikely before the usual size and likely
 * after it, which keeps sizes close together. A cut needs this many leading zero bits. */
enum {
    EARLY_CUT_BITS = 18,
    LATE_CUT_BITS = 15,
    /* Cutting several chunks at a time means that little is moved to the front afterwards. */
    GATHER_BYTES = 4 * CHUNK_MAX_BYTES,
};

static uint64_t splitmix64(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

void chunker_init(struct chunker *chunker, chunk_handler *on_chunk, void *context)
{
    *chunker = (struct chunker){.on_chunk = on_chunk, .context = context};
    uint64_t state = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(chunker->gear); i++)
        chunker->gear[i] = splitmix64(&state);
}

void chunker_fini(struct chunker *chunker)
{
    buffer_fini(&chunker->pending);
}

static size_t first_chunk_length(const uint64_t *gear, const uint8_t *bytes, size_t available)
{
    size_t limit = MIN(available, CHUNK_MAX_BYTES);
    size_t length = CHUNK_MIN_BYTES;
    uint64_t rolling = 0;
    while (length < MIN(limit, CHUNK_USUAL_BYTES)) {
        rolling = (rolling << 1) + gear[bytes[length++]];
        if (rolling >> (64 - EARLY_CUT_BITS) == 0)
            return length;
    }
    while (length < limit) {
        rolling = (rolling << 1) + gear[bytes[length++]];
        if (rolling >> (64 - LATE_CUT_BITS) == 0)
            return length;
    }
    return limit;
}

static bool cut_until(struct chunker *chunker, size_t left_bytes, struct error *err)
{
    struct buffer *pending = &chunker->pending;
    size_t offset = 0;
    while (pending->length - offset > left_bytes) {
        const char *chunk = pending->data + offset;
        size_t length =
            first_chunk_length(chunker->gear, (const uint8_t *)chunk, pending->length - offset);
        if (!chunker->on_chunk(chunk, length, chunker->context, err))
            return false;
        offset += length;
    }
    buffer_consume(pending, offset);
    return true;
}

bool chunker_write(struct chunker *chunker, const void *bytes, size_t length, struct error *err)
{
    buffer_append(&chunker->pending, bytes, length);
    return chunker->pending.length < GATHER_BYTES || cut_until(chunker, CHUNK_MAX_BYTES, err);
}

bool chunker_end_file(struct chunker *chunker, struct error *err)
{
    return cut_until(chunker, 0, err);
}
