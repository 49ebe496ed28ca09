#include "net/request_parser.h"

#include <string.h>
#include <strings.h>

#include "base/units.h"

enum {
    USUAL_HEAD_BYTES = 400,
};

static struct request_parser *parser_of(llhttp_t *llhttp)
{
    return container_of(llhttp, struct request_parser, llhttp);
}

/* Trailers come through the header callbacks too, and are dropped. */
static int on_text(llhttp_t *llhttp, const char *text, size_t length)
{
    struct request_parser *parser = parser_of(llhttp);
    if (parser->part == REQUEST_IN_HEAD)
        buffer_append(&parser->head.text, text, length);
    return HPE_OK;
}

static int on_text_end(llhttp_t *llhttp)
{
    return on_text(llhttp, "", 1);
}

static int on_target_end(llhttp_t *llhttp)
{
    struct request_head *head = &parser_of(llhttp)->head;
    head->headers_offset = head->text.length + 1;
    return on_text_end(llhttp);
}

static int on_value_end(llhttp_t *llhttp)
{
    struct buffer *text = &parser_of(llhttp)->head.text;
    while (text->length > 0 &&
           (text->data[text->length - 1] == ' ' || text->data[text->length - 1] == '\t'))
        text->length--;
    return on_text_end(llhttp);
}

static int pause_at(llhttp_t *llhttp, enum request_event event)
{
    parser_of(llhttp)->step.event = event;
    return HPE_PAUSED;
}

static int on_head_end(llhttp_t *llhttp)
{
    return pause_at(llhttp, REQUEST_HEAD);
}

static int on_piece(llhttp_t *llhttp, const char *bytes, size_t length)
{
    struct request_step *step = &parser_of(llhttp)->step;
    step->piece = bytes;
    step->piece_length = length;
    return length == 0 ? HPE_OK : pause_at(llhttp, REQUEST_PIECE);
}

static int on_body_end(llhttp_t *llhttp)
{
    return pause_at(llhttp, REQUEST_END);
}

static const llhttp_settings_t settings = {
    .on_url = on_text,
    .on_url_complete = on_target_end,
    .on_header_field = on_text,
    .on_header_field_complete = on_text_end,
    .on_header_value = on_text,
    .on_header_value_complete = on_value_end,
    .on_headers_complete = on_head_end,
    .on_body = on_piece,
    .on_message_complete = on_body_end,
};

/* Looks past the value `previous`, or from the start if that is NULL. */
static const char *find_after(const struct request_head *head, const char *name,
                              const char *previous)
{
    const char *end = head->text.data + head->text.length;
    const char *at =
        previous == NULL ? head->text.data + head->headers_offset : previous + strlen(previous) + 1;
    while (at < end) {
        const char *value = at + strlen(at) + 1;
        if (strcasecmp(at, name) == 0)
            return value;
        at = value + strlen(value) + 1;
    }
    return NULL;
}

const char *request_head_find(const struct request_head *head, const char *name)
{
    return find_after(head, name, NULL);
}

void request_head_join(struct buffer *out, const struct request_head *head, const char *name)
{
    const char *separator = "";
    for (const char *value = NULL; (value = find_after(head, name, value)) != NULL; separator = ",")
        buffer_format(out, "%s%s", separator, value);
}

void request_head_fini(struct request_head *head)
{
    buffer_fini(&head->text);
}

/* A proxy may send a whole URL, of which only the path and the query matter. */
static void split_target(struct request_head *head)
{
    char *path = head->text.data;
    char *query = path + strcspn(path, "?#");
    query[strcspn(query, "#")] = '\0';
    if (*query == '?')
        *query++ = '\0';

    char *server = *path == '/' ? NULL : strstr(path, "://");
    if (server != NULL)
        path = strchr(server + strlen("://"), '/');
    head->path = path == NULL ? "/" : path;
    head->query = query;
}

static bool complete_head(struct request_parser *parser, struct error *err)
{
    llhttp_t *llhttp = &parser->llhttp;
    struct request_head *head = &parser->head;
    if (llhttp->http_major != 1)
        return error_set(err, "only HTTP/1.0 and HTTP/1.1 are spoken here");

    head->method = llhttp_method_name(llhttp->method);
    head->content_length = llhttp->content_length;
    head->is_chunked = llhttp->flags & F_CHUNKED;
    head->is_http_1_0 = llhttp->http_minor == 0;
    head->keeps_alive = llhttp_should_keep_alive(llhttp);
    head->asks_upgrade = llhttp->upgrade;
    split_target(head);

    const char *coding = request_head_find(head, "Transfer-Encoding");
    if (coding != NULL && (!head->is_chunked || strcasecmp(coding, "chunked") != 0))
        return error_set(err, "the only Transfer-Encoding understood here is chunked");
    if (llhttp->method == HTTP_CONNECT)
        return error_set(err, "CONNECT is for proxies, and this is none");
    return true;
}

/* llhttp lets these through, though a proxy in front of us may read them as two headers. */
static bool has_folded_line(struct request_parser *parser, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (parser->previous_byte == '\n' && (bytes[i] == ' ' || bytes[i] == '\t'))
            return true;
        parser->previous_byte = bytes[i];
    }
    return false;
}

/* Returns the status with which to refuse the step just read, or 0. */
static int check_step(struct request_parser *parser, const char *bytes, struct error *err)
{
    const struct request_head *head = &parser->head;
    bool is_in_head = parser->part == REQUEST_IN_HEAD;
    size_t target_bytes = head->headers_offset > 0 ? head->headers_offset - 1 : head->text.length;

    if (target_bytes > REQUEST_MAX_TARGET_BYTES) {
        error_write(err, "the URL is longer than the limit of %s",
                    size_text(REQUEST_MAX_TARGET_BYTES).text);
        return HTTP_STATUS_URI_TOO_LONG;
    }
    if (parser->framing_bytes > REQUEST_MAX_HEAD_BYTES) {
        error_write(err, "the headers are larger than the limit of %s",
                    size_text(REQUEST_MAX_HEAD_BYTES).text);
        return HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE;
    }
    if (is_in_head && has_folded_line(parser, bytes, parser->step.used_bytes)) {
        error_write(err, "a header may not be folded over several lines");
        return HTTP_STATUS_BAD_REQUEST;
    }
    if (parser->step.event == REQUEST_HEAD && !complete_head(parser, err))
        return HTTP_STATUS_BAD_REQUEST;
    return 0;
}

static void begin_request(struct request_parser *parser)
{
    request_head_fini(&parser->head);
    *parser = (struct request_parser){.part = REQUEST_IN_HEAD};
    llhttp_init(&parser->llhttp, HTTP_REQUEST, &settings);
    buffer_reserve(&parser->head.text, USUAL_HEAD_BYTES);
}

static struct request_step read_step(struct request_parser *parser, const char *bytes,
                                     size_t length, struct error *err)
{
    struct request_step *step = &parser->step;
    *step = (struct request_step){.event = REQUEST_NEEDS_INPUT, .used_bytes = length};

    llhttp_errno_t result = llhttp_execute(&parser->llhttp, bytes, length);
    if (result == HPE_PAUSED) {
        step->used_bytes = (size_t)(llhttp_get_error_pos(&parser->llhttp) - bytes);
        llhttp_resume(&parser->llhttp);
    } else if (result != HPE_OK) {
        error_write(err, "this is not well-formed HTTP: %s",
                    llhttp_get_error_reason(&parser->llhttp));
        return (struct request_step){.event = REQUEST_REFUSED,
                                     .refusal_status = HTTP_STATUS_BAD_REQUEST};
    }

    parser->framing_bytes += step->used_bytes - step->piece_length;
    int status = check_step(parser, bytes, err);
    if (status != 0)
        return (struct request_step){.event = REQUEST_REFUSED, .refusal_status = status};

    if (step->event != REQUEST_NEEDS_INPUT)
        parser->framing_bytes = 0;
    if (step->event == REQUEST_HEAD && (parser->head.is_chunked || parser->head.content_length > 0))
        parser->part = REQUEST_IN_BODY;
    else if (step->event == REQUEST_HEAD || step->event == REQUEST_END)
        parser->part = REQUEST_IN_NOTHING;
    return *step;
}

struct request_step request_parser_next(struct request_parser *parser, const char *bytes,
                                        size_t length, struct error *err)
{
    /* Some clients end a body with a line break, which must not count as the start of a request. */
    size_t skipped = 0;
    if (parser->part == REQUEST_IN_NOTHING) {
        while (skipped < length && (bytes[skipped] == '\r' || bytes[skipped] == '\n'))
            skipped++;
        if (skipped == length)
            return (struct request_step){.event = REQUEST_NEEDS_INPUT, .used_bytes = length};
        begin_request(parser);
    }

    struct request_step step = read_step(parser, bytes + skipped, length - skipped, err);
    step.used_bytes += skipped;
    return step;
}

struct request_head request_parser_take_head(struct request_parser *parser)
{
    struct request_head head = parser->head;
    parser->head = (struct request_head){0};
    return head;
}

uint64_t request_parser_body_left(const struct request_parser *parser)
{
    if (parser->part != REQUEST_IN_BODY)
        return 0;
    return parser->llhttp.flags & F_CHUNKED ? UINT64_MAX : parser->llhttp.content_length;
}

void request_parser_fini(struct request_parser *parser)
{
    request_head_fini(&parser->head);
}
