#include "matcher/api/log_archive.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "matcher/api/routes.h"

/* A stored log is "FIRST_OFFSET END_OFFSET\n", each of twenty digits, and then its text. */
enum {
    OFFSET_DIGITS = 20,
    HEADER_BYTES = 2 * (OFFSET_DIGITS + 1),
};

struct hand_in {
    uv_work_t work;
    struct id server;
    uint64_t offset;
    const struct buffer *text;
    bool is_stored;
    struct error err;
};

static char *blob_name(const struct id *server)
{
    return string_format("logs/%s", server->text);
}

static bool read_header(struct blobs *blobs, const char *name, uint64_t *first_offset,
                        uint64_t *end_offset, struct error *err)
{
    auto_buffer struct buffer header = {0};
    if (!blobs_read(blobs, name, 0, HEADER_BYTES, &header, err))
        return false;
    if (header.length == HEADER_BYTES) {
        header.data[OFFSET_DIGITS] = header.data[HEADER_BYTES - 1] = '\0';
        if (number_parse(header.data, INT64_MAX, first_offset) &&
            number_parse(header.data + OFFSET_DIGITS + 1, INT64_MAX, end_offset))
            return true;
    }
    return error_set(err, "%s is damaged", name);
}

bool log_archive_read(struct blobs *blobs, const struct id *server, uint64_t offset,
                      struct log_piece *piece, struct buffer *text, struct error *err)
{
    auto_free char *name = blob_name(server);
    uint64_t first_offset;
    *piece = (struct log_piece){.is_complete = true};
    if (!read_header(blobs, name, &first_offset, &piece->end_offset, err)) {
        piece->is_missing = true;
        return err->number == ENOENT;
    }

    piece->offset = MAX(offset, first_offset);
    if (!blobs_read(blobs, name, HEADER_BYTES + piece->offset - first_offset, LOG_PIECE_MAX_BYTES,
                    text, err))
        return false;
    piece->text = buffer_text(text);
    piece->length = text->length;
    return true;
}

static void store(uv_work_t *work)
{
    const struct call *call = work->data;
    struct hand_in *state = call->state;
    auto_free char *name = blob_name(&state->server);
    auto_buffer struct buffer blob = {0};
    buffer_format(&blob, "%020" PRIu64 " %020" PRIu64 "\n", state->offset,
                  state->offset + state->text->length);
    buffer_append(&blob, state->text->data, state->text->length);
    state->is_stored = blobs_put(call->api->parts.blobs, name, blob.data, blob.length, &state->err);
}

static void on_stored(uv_work_t *work, int status)
{
    struct call *call = work->data;
    const struct hand_in *state = call->state;
    if (state->is_stored)
        call_reply(call, 204);
    else
        call_fail_storage(call, &state->err);
}

static void on_body(struct http_request *request, enum http_body_result result,
                    const struct buffer *text, void *context)
{
    struct call *call = context;
    struct hand_in *state = call->state;
    if (result == HTTP_BODY_TOO_LARGE) {
        call_fail(call, 413, "too_large", "the log is larger than the limit of %s",
                  size_text(LOG_ARCHIVE_MAX_BYTES).text);
    } else if (result == HTTP_BODY_BROKEN) {
        call_fail(call, 400, "invalid_request", "the log did not all arrive");
    } else {
        state->text = text;
        state->work.data = call;
        uv_queue_work(call->api->parts.loop, &state->work, store, on_stored);
    }
}

void logs_hand_in(struct call *call)
{
    struct hand_in *state = call->state = arena_new(&call->arena, sizeof(*state));
    if (!id_parse(&state->server, call->subject))
        call_fail(call, 400, "invalid_request", "`%s` is not a server's id", call->subject);
    else if (!number_parse(http_query(call->request, "offset") ?: "0", JSON_MAX_INT,
                           &state->offset))
        call_fail(call, 400, "invalid_request", "offset must be a whole number");
    else
        http_read_body(call->request, LOG_ARCHIVE_MAX_BYTES, on_body, call);
}
