/* Hands a request's body to its owner. */
#include <string.h>

#include "net/http_connection.h"

static bool end_body(struct http_request *request, enum http_body_result result)
{
    request->body_state = result == HTTP_BODY_BROKEN ? BODY_BROKEN : BODY_ENDED;
    request->knows_of_hangup |= result == HTTP_BODY_BROKEN;
    request->reader.on_end(request, result, request->reader.context);
    return true;
}

static bool pass_piece(struct http_request *request, const char *bytes, size_t length)
{
    request->body_bytes += length;
    if (request->body_bytes > request->reader.max_bytes)
        return end_body(request, HTTP_BODY_TOO_LARGE);
    request->reader.on_data(request, bytes, length, request->reader.context);
    return true;
}

static void send_continue(struct http_request *request)
{
    static const char head[] = "HTTP/1.1 100 Continue\r\n\r\n";

    if (request->awaits_continue && !request->has_begun_reply)
        http_connection_send_head(request->connection, head, strlen(head), NULL, 0);
    request->awaits_continue = false;
}

bool http_body_advance(struct http_request *request)
{
    struct http_connection *connection = request->connection;
    const struct stream_state *state = stream_state(connection->stream);
    if (request->body_state != BODY_READING)
        return false;
    if (state->failure != 0)
        return end_body(request, HTTP_BODY_BROKEN);
    if (request->head.content_length > request->reader.max_bytes)
        return end_body(request, HTTP_BODY_TOO_LARGE);
    send_continue(request);
    if (request->is_body_paused)
        return false;
    if (connection->parser.part != REQUEST_IN_BODY)
        return end_body(request, HTTP_BODY_COMPLETE);

    struct error why;
    struct request_step step =
        request_parser_next(&connection->parser, state->input, state->input_length, &why);
    stream_consume(connection->stream, step.used_bytes);
    switch (step.event) {
    case REQUEST_PIECE:
        return pass_piece(request, step.piece, step.piece_length);
    case REQUEST_END:
        return end_body(request, HTTP_BODY_COMPLETE);
    case REQUEST_NEEDS_INPUT:
        return state->input_has_ended && end_body(request, HTTP_BODY_BROKEN);
    case REQUEST_HEAD:
    case REQUEST_REFUSED:
        break;
    }
    return end_body(request, HTTP_BODY_BROKEN);
}

void http_stream_body(struct http_request *request, const struct http_body_reader *reader)
{
    assert(request->body_state == BODY_UNASKED);
    request->body_state = BODY_READING;
    request->reader = *reader;
    stream_wake(request->connection->stream);
}

void http_pause_body(struct http_request *request)
{
    request->is_body_paused = true;
    stream_wake(request->connection->stream);
}

void http_resume_body(struct http_request *request)
{
    request->is_body_paused = false;
    stream_wake(request->connection->stream);
}

static void gather_piece(struct http_request *request, const char *bytes, size_t length,
                         void *context)
{
    buffer_append(&request->gathered_body, bytes, length);
}

static void pass_gathered(struct http_request *request, enum http_body_result result, void *context)
{
    buffer_reserve(&request->gathered_body, 0);
    request->on_body(request, result, &request->gathered_body, context);
}

void http_read_body(struct http_request *request, size_t max_bytes,
                    void (*on_body)(struct http_request *request, enum http_body_result result,
                                    const struct buffer *body, void *context),
                    void *context)
{
    request->on_body = on_body;
    http_stream_body(request, &(struct http_body_reader){.max_bytes = max_bytes,
                                                         .on_data = gather_piece,
                                                         .on_end = pass_gathered,
                                                         .context = context});
}
