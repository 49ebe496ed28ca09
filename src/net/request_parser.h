/* Reads HTTP/1 requests from bytes that arrive in any pieces, through llhttp. Does no I/O. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    REQUEST_MAX_TARGET_BYTES = 16 * 1024,
    /* Also the most that may lie between two pieces of a chunked body, or after the last. */
    REQUEST_MAX_HEAD_BYTES = 32 * 1024,
};

struct request_head {
    /* The target, then each header's name and value, every one ended by a NUL. */
    struct buffer text;
    size_t headers_offset;
    const char *method;
    const char *path;
    const char *query; /* "" if there is none */
    uint64_t content_length;
    bool is_chunked;
    bool is_http_1_0;
    bool keeps_alive;
    bool asks_upgrade;
};

/* The first header of that name, in any letter case, or NULL. */
const char *request_head_find(const struct request_head *head, const char *name);
/* Appends the value of every header of that name, with commas between them. */
void request_head_join(struct buffer *out, const struct request_head *head, const char *name);
void request_head_fini(struct request_head *head);

enum request_event {
    REQUEST_NEEDS_INPUT,
    REQUEST_HEAD,  /* take it with request_parser_take_head */
    REQUEST_PIECE, /* of the body */
    REQUEST_END,   /* of a body; a request without one ends with its head */
    REQUEST_REFUSED,
};

struct request_step {
    enum request_event event;
    size_t used_bytes;
    const char *piece; /* within the input */
    size_t piece_length;
    int refusal_status;
};

enum request_part {
    REQUEST_IN_NOTHING,
    REQUEST_IN_HEAD,
    REQUEST_IN_BODY,
};

/* Zeroed is ready. It must not move, and is of no more use once it has refused. */
struct request_parser {
    enum request_part part;
    llhttp_t llhttp;
    struct request_head head;
    struct request_step step;
    size_t framing_bytes;
    char previous_byte;
};

/* Reads up to the next event, which may need no further input. A refusal fills in `err`. */
struct request_step request_parser_next(struct request_parser *parser, const char *bytes,
                                        size_t length, struct error *err);
struct request_head request_parser_take_head(struct request_parser *parser);
/* How much of the current body is still to come; UINT64_MAX if that is not known. */
uint64_t request_parser_body_left(const struct request_parser *parser);
void request_parser_fini(struct request_parser *parser);
