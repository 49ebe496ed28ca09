/* Writes replies, whole or in pieces. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "net/api_error.h"
#include "net/http_connection.h"

enum {
    USUAL_HEAD_BYTES = 256,
    /* Up to this much of an unread body is skipped to keep the connection; more closes it. */
    MAX_SKIPPED_BODY_BYTES = 64 * 1024,
    /* A caller that lets this much of a reply in pieces pile up is cut off. */
    MAX_QUEUED_BYTES = 64 * 1024 * 1024,
};

static const struct {
    int status;
    const char *phrase;
} phrases[] = {
    {200, "OK"},
    {201, "Created"},
    {202, "Accepted"},
    {204, "No Content"},
    {206, "Partial Content"},
    {304, "Not Modified"},
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {409, "Conflict"},
    {413, "Content Too Large"},
    {414, "URI Too Long"},
    {416, "Range Not Satisfiable"},
    {426, "Upgrade Required"},
    {429, "Too Many Requests"},
    {431, "Request Header Fields Too Large"},
    {500, "Internal Server Error"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
};

/* The phrase is optional. */
static const char *phrase_of(int status)
{
    for (size_t i = 0; i < ARRAY_LENGTH(phrases); i++) {
        if (phrases[i].status == status)
            return phrases[i].phrase;
    }
    return "";
}

static const char *date_header(struct http_date *date)
{
    time_t now = time(NULL);
    struct tm parts;
    if (now != date->second && gmtime_r(&now, &parts) != NULL) {
        date->second = now;
        strftime(date->header, sizeof(date->header), "Date: %a, %d %b %Y %H:%M:%S GMT\r\n", &parts);
    }
    return date->header;
}

static void append_header(struct buffer *out, const char *name, const char *value)
{
    buffer_append_text(out, name);
    buffer_append_text(out, ": ");
    char *space = buffer_reserve(out, strlen(value));
    size_t length = 0;
    for (; *value != '\0'; value++) {
        if ((unsigned char)*value >= ' ' && *value != '\x7f')
            space[length++] = *value;
    }
    buffer_advance(out, length);
    buffer_append_text(out, "\r\n");
}

static bool status_has_body(int status)
{
    return status != HTTP_STATUS_NO_CONTENT && status != HTTP_STATUS_NOT_MODIFIED;
}

/* A caller that still awaits "100 Continue" may or may not send its body, so what it sends next
 * could not be told from a request. */
static bool can_keep_alive(const struct http_request *request)
{
    return request->head.keeps_alive && request->body_state != BODY_BROKEN &&
           !request->awaits_continue &&
           request_parser_body_left(&request->connection->parser) <= MAX_SKIPPED_BODY_BYTES;
}

/* Writes all of the head but how the body is framed, and the empty line. */
static void begin_head(struct buffer *head, struct http_request *request, int status,
                       const char *content_type)
{
    assert(!request->has_begun_reply);
    request->has_begun_reply = true;
    if (request->on_status != NULL)
        request->on_status(request, status, request->status_context);
    request->is_last |= !can_keep_alive(request);
    request->is_reply_bodiless =
        !status_has_body(status) || text_equal(request->head.method, "HEAD");

    buffer_reserve(head, USUAL_HEAD_BYTES);
    buffer_format(head, "HTTP/1.1 %d %s\r\n%s", status, phrase_of(status),
                  date_header(&request->connection->server->date));
    if (content_type != NULL)
        append_header(head, "Content-Type", content_type);
    if (request->is_last || request->head.is_http_1_0)
        append_header(head, "Connection", request->is_last ? "close" : "keep-alive");
    buffer_append(head, request->reply_headers.data, request->reply_headers.length);
}

void http_on_status(struct http_request *request,
                    void (*on_status)(const struct http_request *request, int status,
                                      void *context),
                    void *context)
{
    request->on_status = on_status;
    request->status_context = context;
}

void http_add_header(struct http_request *request, const char *name, const char *value)
{
    append_header(&request->reply_headers, name, value);
}

void http_reply(struct http_request *request, int status, const char *content_type,
                const void *body, size_t length)
{
    auto_buffer struct buffer head = {0};
    begin_head(&head, request, status, content_type);
    if (status_has_body(status))
        buffer_format(&head, "Content-Length: %zu\r\n", length);
    buffer_append_text(&head, "\r\n");
    http_connection_send_head(request->connection, head.data, head.length, body,
                              request->is_reply_bodiless ? 0 : length);
    http_connection_finish(request);
}

void http_reply_error(struct http_request *request, int status, const char *code,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    auto_free char *message = NULL;
    if (vasprintf(&message, format, arguments) < 0)
        abort();
    va_end(arguments);

    auto_buffer struct buffer body = {0};
    api_error_write(&body, code, message, NULL);
    http_reply(request, status, "application/json", body.data, body.length);
}

void http_reply_begin(struct http_request *request, int status, const char *content_type)
{
    /* HTTP/1.0 has no chunks: there, the end of the connection ends the body. */
    request->is_last = request->head.is_http_1_0;

    auto_buffer struct buffer head = {0};
    begin_head(&head, request, status, content_type);
    request->is_reply_chunked = !request->head.is_http_1_0 && !request->is_reply_bodiless;
    if (request->is_reply_chunked)
        append_header(&head, "Transfer-Encoding", "chunked");
    buffer_append_text(&head, "\r\n");
    http_connection_send_head(request->connection, head.data, head.length, NULL, 0);
}

static void send_chunk(struct stream *stream, const void *bytes, size_t length)
{
    char size[sizeof("ffffffffffffffff\r\n")];
    struct iovec parts[] = {
        {size, (size_t)snprintf(size, sizeof(size), "%zx\r\n", length)},
        {(void *)bytes, length},
        {"\r\n", 2},
    };
    stream_send(stream, parts, ARRAY_LENGTH(parts));
}

void http_reply_write(struct http_request *request, const void *bytes, size_t length,
                      http_handler *on_sent, void *context)
{
    assert(request->has_begun_reply);
    struct stream *stream = request->connection->stream;
    if (stream_state(stream)->queued_bytes > MAX_QUEUED_BYTES)
        http_connection_drop(request->connection, ENOBUFS);
    else if (request->is_reply_chunked && length > 0)
        send_chunk(stream, bytes, length);
    else if (!request->is_reply_bodiless && length > 0)
        stream_send(stream, &(struct iovec){(void *)bytes, length}, 1);

    if (on_sent != NULL) {
        request->on_sent = on_sent;
        request->sent_context = context;
        stream_wake(stream);
    }
}

void http_reply_end(struct http_request *request)
{
    assert(request->has_begun_reply);
    if (request->is_reply_chunked)
        send_chunk(request->connection->stream, NULL, 0);
    request->is_last |= request->body_state == BODY_BROKEN;
    http_connection_finish(request);
}

void http_hang_up(struct http_request *request)
{
    http_connection_drop(request->connection, ECONNABORTED);
}

void http_abort(struct http_request *request)
{
    http_connection_drop(request->connection, ECONNABORTED);
    http_connection_finish(request);
}
