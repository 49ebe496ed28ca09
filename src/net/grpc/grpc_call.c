/* Takes a call from its headers, through its messages, to its owner. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "net/grpc/grpc_connection.h"
#include "net/grpc/protobuf.h"

struct grpc_call *grpc_call_new(struct grpc_connection *connection, int32_t id)
{
    struct grpc_call *call = memory_new(sizeof(*call));
    *call = (struct grpc_call){
        .connection = connection,
        .id = id,
        .deframer.max_message_bytes = connection->server->options.max_message_bytes,
    };
    list_append(&connection->calls, &call->node);
    return call;
}

static void call_free(struct grpc_call *call)
{
    call->connection->server->held_bytes -= call->held_bytes;
    list_remove(&call->node);
    buffer_fini(&call->headers);
    grpc_deframer_fini(&call->deframer);
    buffer_fini(&call->request);
    buffer_fini(&call->output);
    buffer_fini(&call->status_message);
    free(call);
}

bool grpc_call_weigh(struct grpc_call *call, size_t more_bytes)
{
    struct grpc_server *server = call->connection->server;
    size_t held_bytes = call->headers.length + call->deframer.message.length +
                        call->request.length + call->output.length + more_bytes;
    size_t total_bytes = server->held_bytes - call->held_bytes + held_bytes;
    size_t max_bytes = server->options.max_held_bytes ?: SIZE_MAX;
    if (total_bytes <= max_bytes) {
        server->held_bytes = total_bytes;
        call->held_bytes = held_bytes;
        return true;
    }
    auto_free char *why =
        string_format("unfinished calls may hold at most %s together", size_text(max_bytes).text);
    grpc_deframer_fini(&call->deframer);
    buffer_fini(&call->request);
    grpc_call_set_status(call, GRPC_RESOURCE_EXHAUSTED, why);
    return false;
}

/* nghttp2 has refused any NUL within them, and ends each with one. */
void grpc_call_add_header(struct grpc_call *call, const nghttp2_nv *header)
{
    size_t size_bytes = header->namelen + 1 + header->valuelen + 1;
    if (call->headers.length + size_bytes > GRPC_MAX_HEADER_BYTES) {
        call->has_too_many_headers = true;
        return;
    }
    buffer_append(&call->headers, header->name, header->namelen + 1);
    buffer_append(&call->headers, header->value, header->valuelen + 1);
}

const char *grpc_metadata(const struct grpc_call *call, const char *name)
{
    for (size_t at = 0; at < call->headers.length;) {
        const char *key = call->headers.data + at;
        const char *value = key + strlen(key) + 1;
        if (text_equal(key, name))
            return value;
        at += strlen(key) + strlen(value) + 2;
    }
    return NULL;
}

const char *grpc_path(const struct grpc_call *call)
{
    return grpc_metadata(call, ":path") ?: "";
}

const struct stream *grpc_stream(const struct grpc_call *call)
{
    return call->connection->stream;
}

static bool is_protobuf(const char *content_type)
{
    return text_equal(content_type, "application/grpc") ||
           text_starts_with(content_type, "application/grpc;") ||
           text_starts_with(content_type, "application/grpc+proto");
}

void grpc_call_begin(struct grpc_call *call)
{
    const struct grpc_options *options = &call->connection->server->options;
    if (call->has_too_many_headers) {
        auto_free char *why = string_format("a call's metadata may have at most %s",
                                            size_text(GRPC_MAX_HEADER_BYTES).text);
        grpc_finish(call, GRPC_RESOURCE_EXHAUSTED, why);
    } else if (!is_protobuf(grpc_metadata(call, "content-type") ?: "")) {
        grpc_call_refuse_http(call, "415");
    } else if (!text_equal(grpc_metadata(call, ":method"), "POST")) {
        grpc_call_refuse_http(call, "405");
    } else if (!grpc_call_weigh(call, 0)) {
        call->stage = GRPC_CALL_FINISHED;
    } else {
        options->handler(call, options->context);
        assert(call->stage != GRPC_CALL_IN_HEADERS);
    }
}

void grpc_read_stream(struct grpc_call *call, const ProtobufCMessageDescriptor *type,
                      grpc_message_handler *on_message, grpc_handler *on_end, void *context)
{
    assert(call->stage == GRPC_CALL_IN_HEADERS);
    call->stage = on_end != NULL ? GRPC_CALL_READING_STREAM : GRPC_CALL_READING_REQUEST;
    call->type = type;
    call->on_message = on_message;
    call->on_end = (struct grpc_callback){on_end, context};
}

void grpc_read_request(struct grpc_call *call, const ProtobufCMessageDescriptor *type,
                       grpc_message_handler *on_request, void *context)
{
    grpc_read_stream(call, type, on_request, NULL, context);
}

static void hold(struct grpc_call *call)
{
    call->stage = GRPC_CALL_HELD;
    call->connection->is_timed = false;
    stream_set_timer(call->connection->stream, 0);
}

static void deliver(struct grpc_call *call, const struct buffer *bytes)
{
    struct error why;
    ProtobufCMessage *message = protobuf_read(call->type, bytes->data, bytes->length, &why);
    if (message == NULL) {
        grpc_call_set_status(call, GRPC_INVALID_ARGUMENT, why.message);
        return;
    }
    if (call->stage == GRPC_CALL_READING_REQUEST)
        hold(call);
    call->on_message(call, message, call->on_end.context);
    protobuf_free(message);
}

/* A request waits as bytes, since unpacked it can be many times their size. */
static void accept_message(struct grpc_call *call, struct buffer *bytes)
{
    if (call->stage == GRPC_CALL_READING_STREAM) {
        deliver(call, bytes);
    } else if (call->has_request) {
        grpc_call_set_status(call, GRPC_UNIMPLEMENTED, "this method takes one message, not more");
    } else {
        call->has_request = true;
        call->request = *bytes;
        *bytes = (struct buffer){0};
    }
}

void grpc_call_receive(struct grpc_call *call, const uint8_t *bytes, size_t length)
{
    while (length > 0 && !call->has_status && !call->connection->is_closing) {
        struct error why;
        struct grpc_frame_step step = grpc_deframer_next(&call->deframer, bytes, length, &why);
        auto_buffer struct buffer message = step.message;
        bytes += step.used_bytes;
        length -= step.used_bytes;
        if (step.event == GRPC_FRAME_MESSAGE)
            accept_message(call, &message);
        else if (step.event == GRPC_FRAME_REFUSED)
            grpc_call_set_status(call, step.refusal, why.message);
    }
    grpc_call_weigh(call, 0);
}

void grpc_call_end_input(struct grpc_call *call)
{
    if (call->has_status)
        return;
    bool is_stream = call->stage == GRPC_CALL_READING_STREAM;
    if (call->deframer.prefix_length > 0) {
        grpc_call_set_status(call, GRPC_INTERNAL, "the request ends within a message");
        return;
    }
    if (!is_stream && !call->has_request) {
        grpc_call_set_status(call, GRPC_UNIMPLEMENTED, "this method takes one message, not none");
        return;
    }

    if (is_stream) {
        hold(call);
        call->on_end.run(call, call->on_end.context);
        return;
    }
    auto_buffer struct buffer request = call->request;
    call->request = (struct buffer){0};
    grpc_call_weigh(call, 0);
    deliver(call, &request);
}

void grpc_on_cancel(struct grpc_call *call, grpc_handler *on_cancel, void *context)
{
    call->on_cancel = (struct grpc_callback){on_cancel, context};
    stream_wake(call->connection->stream);
}

static void run_once(struct grpc_call *call, struct grpc_callback *callback)
{
    grpc_handler *run = take_pointer(&callback->run);
    if (run != NULL)
        run(call, callback->context);
}

void grpc_call_settle(struct grpc_call *call)
{
    if (call->stage != GRPC_CALL_FINISHED && call->has_status) {
        bool is_owned = call->stage == GRPC_CALL_HELD || call->on_cancel.run != NULL;
        call->stage = is_owned ? GRPC_CALL_HELD : GRPC_CALL_FINISHED;
        run_once(call, &call->on_cancel);
    } else if (!call->has_status && call->output.length == 0) {
        grpc_call_weigh(call, 0);
        run_once(call, &call->on_sent);
    }
    if (call->stage == GRPC_CALL_FINISHED && call->is_closed)
        call_free(call);
}
