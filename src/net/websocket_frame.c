#include "net/websocket_frame.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum {
    FIXED_HEADER_BYTES = 2,

    /* The first byte. */
    FINAL_BIT = 0x80,
    RESERVED_BITS = 0x70,
    OPCODE_BITS = 0x0f,

    /* The second. */
    MASKED_BIT = 0x80,
    LENGTH_BITS = 0x7f,
    MAX_SHORT_LENGTH = 125,
    LENGTH_IN_2_BYTES = 126,
    LENGTH_IN_8_BYTES = 127,
};

/* `offset` is the place of `from` in its frame's payload. */
static void copy_masked(char *to, const char *from, size_t length, const uint8_t *mask,
                        uint64_t offset)
{
    uint8_t pattern[sizeof(uint64_t)];
    for (size_t i = 0; i < sizeof(pattern); i++)
        pattern[i] = mask[(offset + i) % FRAME_MASK_BYTES];
    uint64_t wide_mask;
    memcpy(&wide_mask, pattern, sizeof(wide_mask));

    size_t at = 0;
    for (uint64_t word; length - at >= sizeof(word); at += sizeof(word)) {
        memcpy(&word, from + at, sizeof(word));
        word ^= wide_mask;
        memcpy(to + at, &word, sizeof(word));
    }
    for (; at < length; at++)
        to[at] = (char)((uint8_t)from[at] ^ pattern[at % sizeof(pattern)]);
}

static size_t long_length_bytes(size_t length)
{
    return length <= MAX_SHORT_LENGTH ? 0 : length <= UINT16_MAX ? 2 : 8;
}

size_t frame_size(size_t length, bool is_masked)
{
    return FIXED_HEADER_BYTES + long_length_bytes(length) + (is_masked ? FRAME_MASK_BYTES : 0) +
           length;
}

void frame_write(char *out, enum frame_opcode opcode, const void *payload, size_t length,
                 const uint8_t *mask)
{
    size_t long_bytes = long_length_bytes(length);
    size_t short_length = long_bytes == 0   ? length
                          : long_bytes == 2 ? LENGTH_IN_2_BYTES
                                            : LENGTH_IN_8_BYTES;
    *out++ = (char)(FINAL_BIT | opcode);
    *out++ = (char)((mask == NULL ? 0 : MASKED_BIT) | short_length);
    while (long_bytes-- > 0)
        *out++ = (char)((uint64_t)length >> (8 * long_bytes));

    if (mask != NULL) {
        memcpy(out, mask, FRAME_MASK_BYTES);
        copy_masked(out + FRAME_MASK_BYTES, payload, length, mask, 0);
    } else if (length > 0) {
        memcpy(out, payload, length);
    }
}

/* Returns the header's size, or 0 if it is not all there. */
static size_t read_header(struct frame_header *header, const uint8_t *bytes, size_t length)
{
    if (length < FIXED_HEADER_BYTES)
        return 0;
    size_t short_length = bytes[1] & LENGTH_BITS;
    size_t long_bytes = short_length == LENGTH_IN_2_BYTES   ? 2
                        : short_length == LENGTH_IN_8_BYTES ? 8
                                                            : 0;
    size_t mask_bytes = bytes[1] & MASKED_BIT ? FRAME_MASK_BYTES : 0;
    size_t size = FIXED_HEADER_BYTES + long_bytes + mask_bytes;
    if (length < size)
        return 0;

    *header = (struct frame_header){.opcode = bytes[0] & OPCODE_BITS,
                                    .is_final = bytes[0] & FINAL_BIT,
                                    .length = long_bytes == 0 ? short_length : 0};
    for (size_t i = 0; i < long_bytes; i++)
        header->length = header->length << 8 | bytes[FIXED_HEADER_BYTES + i];
    memcpy(header->mask, bytes + size - mask_bytes, mask_bytes);
    return size;
}

static bool is_control(enum frame_opcode opcode)
{
    return opcode >= FRAME_CLOSE;
}

/* Returns the rule that the header just read from `bytes` breaks, or NULL. */
static const char *broken_rule(const struct frame_reader *reader, const uint8_t *bytes)
{
    const struct frame_header *header = &reader->header;
    bool is_in_message = reader->message_opcode != FRAME_CONTINUATION;
    if (bytes[0] & RESERVED_BITS)
        return "a reserved bit is set";
    if ((bool)(bytes[1] & MASKED_BIT) != reader->expects_masks)
        return "frames must be masked by a client, and only by a client";

    switch (header->opcode) {
    case FRAME_CONTINUATION:
        return is_in_message ? NULL : "a frame continues no message";
    case FRAME_TEXT:
    case FRAME_BINARY:
        return is_in_message ? "a message starts inside another" : NULL;
    case FRAME_CLOSE:
    case FRAME_PING:
    case FRAME_PONG:
        if (header->opcode == FRAME_CLOSE && header->length == 1)
            return "a close frame has half a code";
        return header->is_final && header->length <= MAX_SHORT_LENGTH
                   ? NULL
                   : "a control frame is split, or longer than 125 bytes";
    }
    return "a frame has an unknown opcode";
}

static struct frame_step refusal(enum close_code code)
{
    return (struct frame_step){.event = FRAME_REFUSED, .refusal_code = code};
}

static struct frame_step begin_frame(struct frame_reader *reader, const uint8_t *bytes,
                                     size_t length, struct error *err)
{
    const struct frame_header *header = &reader->header;
    size_t size = read_header(&reader->header, bytes, length);
    if (size == 0)
        return (struct frame_step){.event = FRAME_NEEDS_INPUT};

    const char *rule = broken_rule(reader, bytes);
    if (rule != NULL) {
        error_write(err, "this is not well-formed WebSocket: %s", rule);
        return refusal(CLOSE_PROTOCOL_ERROR);
    }
    if (!is_control(header->opcode) &&
        header->length > reader->max_message_bytes - reader->message.length) {
        error_write(err, "a message is larger than the limit of %s",
                    size_text(reader->max_message_bytes).text);
        return refusal(CLOSE_TOO_LARGE);
    }

    if (header->opcode == FRAME_TEXT || header->opcode == FRAME_BINARY)
        reader->message_opcode = header->opcode;
    reader->is_in_frame = true;
    reader->read_bytes = 0;
    return (struct frame_step){.event = FRAME_NEEDS_INPUT, .used_bytes = size};
}

static struct frame_step read_payload(struct frame_reader *reader, const char *bytes, size_t length,
                                      struct error *err)
{
    const struct frame_header *header = &reader->header;
    struct buffer *payload = is_control(header->opcode) ? &reader->control : &reader->message;
    size_t count = (size_t)MIN(length, header->length - reader->read_bytes);
    copy_masked(buffer_reserve(payload, count), bytes, count, header->mask, reader->read_bytes);
    buffer_advance(payload, count);
    reader->read_bytes += count;
    reader->is_in_frame = reader->read_bytes < header->length;
    if (reader->is_in_frame || !header->is_final)
        return (struct frame_step){.event = FRAME_NEEDS_INPUT, .used_bytes = count};

    enum frame_opcode opcode = header->opcode;
    if (!is_control(opcode)) {
        opcode = reader->message_opcode;
        reader->message_opcode = FRAME_CONTINUATION;
    }
    if (opcode == FRAME_TEXT && !utf8_is_valid(payload->data, payload->length)) {
        error_write(err, "a text message is not UTF-8");
        return refusal(CLOSE_INVALID_TEXT);
    }

    struct frame_step step = {
        .event = FRAME_MESSAGE, .used_bytes = count, .opcode = opcode, .payload = *payload};
    *payload = (struct buffer){0};
    return step;
}

struct frame_step frame_reader_next(struct frame_reader *reader, const char *bytes, size_t length,
                                    struct error *err)
{
    for (size_t used = 0;;) {
        bool was_in_frame = reader->is_in_frame;
        struct frame_step step =
            was_in_frame ? read_payload(reader, bytes + used, length - used, err)
                         : begin_frame(reader, (const uint8_t *)bytes + used, length - used, err);
        used += step.used_bytes;
        step.used_bytes = used;
        if (step.event != FRAME_NEEDS_INPUT || reader->is_in_frame == was_in_frame)
            return step;
    }
}

void frame_reader_fini(struct frame_reader *reader)
{
    buffer_fini(&reader->message);
    buffer_fini(&reader->control);
}
