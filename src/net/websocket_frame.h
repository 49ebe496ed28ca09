/* WebSocket framing (RFC 6455), without extensions. Does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    FRAME_MASK_BYTES = 4,
};

enum frame_opcode {
    FRAME_CONTINUATION = 0,
    FRAME_TEXT = 1,
    FRAME_BINARY = 2,
    FRAME_CLOSE = 8,
    FRAME_PING = 9,
    FRAME_PONG = 10,
};

enum close_code {
    CLOSE_NORMAL = 1000,
    CLOSE_PROTOCOL_ERROR = 1002,
    CLOSE_UNSUPPORTED_DATA = 1003,
    CLOSE_INVALID_TEXT = 1007,
    CLOSE_TOO_LARGE = 1009,
};

/* The size of a frame around a payload. */
size_t frame_size(size_t length, bool is_masked);
/* Fills frame_size bytes with a final frame. A client gives a `mask`; a server gives NULL. */
void frame_write(char *out, enum frame_opcode opcode, const void *payload, size_t length,
                 const uint8_t *mask);

struct frame_header {
    enum frame_opcode opcode;
    bool is_final;
    uint8_t mask[FRAME_MASK_BYTES];
    uint64_t length;
};

/* Set the first two members, and zero the rest. It is of no more use once it has refused. */
struct frame_reader {
    bool expects_masks;
    size_t max_message_bytes;

    bool is_in_frame;
    struct frame_header header;
    uint64_t read_bytes;              /* of this frame's payload */
    enum frame_opcode message_opcode; /* FRAME_CONTINUATION between messages */
    struct buffer message;
    struct buffer control; /* apart, since it may come between a message's frames */
};

enum frame_event {
    FRAME_NEEDS_INPUT, /* offer the unused bytes again, with more */
    FRAME_MESSAGE,     /* a whole message, or a control frame */
    FRAME_REFUSED,
};

struct frame_step {
    enum frame_event event;
    size_t used_bytes;
    enum frame_opcode opcode;
    struct buffer payload; /* the caller frees it */
    enum close_code refusal_code;
};

/* Reads up to the next event. A refusal fills in `err`. */
struct frame_step frame_reader_next(struct frame_reader *reader, const char *bytes, size_t length,
                                    struct error *err);
void frame_reader_fini(struct frame_reader *reader);
