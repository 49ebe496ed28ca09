/* Joins an nghttp2 session to a stream. */
#include "net/grpc/grpc_connection.h"

#include <errno.h>

enum {
    /* With more than this queued we neither write nor read, which bounds what nghttp2 holds. */
    HIGH_QUEUE_BYTES = 64 * 1024,
};

static struct grpc_call *call_of(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    struct grpc_connection *connection = context;
    int32_t id = frame->hd.stream_id;
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    /* nghttp2 counts open streams, but a cancelled call takes its place until it is finished. */
    if (connection->is_closing || connection->calls.count >= 2 * GRPC_MAX_CALLS) {
        nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_REFUSED_STREAM);
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    return nghttp2_session_set_stream_user_data(session, id, grpc_call_new(connection, id));
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *context)
{
    struct grpc_call *call = call_of(session, frame->hd.stream_id);
    nghttp2_nv header = {(uint8_t *)name, (uint8_t *)value, name_length, value_length};
    if (call != NULL && call->stage == GRPC_CALL_IN_HEADERS)
        grpc_call_add_header(call, &header);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *context)
{
    const struct grpc_connection *connection = context;
    struct grpc_call *call = call_of(session, id);
    if (call != NULL && !connection->is_closing)
        grpc_call_receive(call, bytes, length);
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct grpc_connection *connection = context;
    struct grpc_call *call = call_of(session, frame->hd.stream_id);
    bool is_of_request = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    if (call == NULL || !is_of_request || connection->is_closing)
        return 0;
    if (call->stage == GRPC_CALL_IN_HEADERS)
        grpc_call_begin(call);
    if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
        grpc_call_end_input(call);
    return 0;
}

/* Tells a caller that is still sending, after its call has ended, that it may stop. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    int32_t id = frame->hd.stream_id;
    if (frame->hd.type == NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) &&
        nghttp2_session_get_stream_remote_close(session, id) == 0)
        nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_NO_ERROR);
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    struct grpc_call *call = call_of(session, id);
    if (call != NULL)
        call->is_closed = call->has_status = true;
    return 0;
}

static nghttp2_session *session_new(struct grpc_connection *connection)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *option;
    if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&option) != 0)
        abort();
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_option_set_no_closed_streams(option, 1);

    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, GRPC_MAX_CALLS},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, GRPC_MAX_HEADER_BYTES},
    };
    nghttp2_session *session;
    if (nghttp2_session_server_new2(&session, callbacks, connection, option) != 0 ||
        nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, ARRAY_LENGTH(settings)) != 0)
        abort();
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
    return session;
}

static bool is_backed_up(const struct grpc_connection *connection)
{
    return stream_state(connection->stream)->queued_bytes > HIGH_QUEUE_BYTES;
}

static bool receive(struct grpc_connection *connection)
{
    const struct stream_state *state = stream_state(connection->stream);
    if (state->input_length == 0 || is_backed_up(connection))
        return true;
    ssize_t used = nghttp2_session_mem_recv(connection->session, (const uint8_t *)state->input,
                                            state->input_length);
    stream_consume(connection->stream, state->input_length);
    return used >= 0;
}

/* Gathers frames, so that a reply's headers, data and trailers leave in one write. */
static bool transmit(struct grpc_connection *connection)
{
    ssize_t length = 1;
    while (length > 0 && !is_backed_up(connection)) {
        auto_buffer struct buffer frames = {0};
        const uint8_t *bytes;
        while (frames.length < HIGH_QUEUE_BYTES &&
               (length = nghttp2_session_mem_send(connection->session, &bytes)) > 0)
            buffer_append(&frames, bytes, (size_t)length);
        if (frames.length > 0)
            stream_send(connection->stream, &(struct iovec){frames.data, frames.length}, 1);
    }
    return length >= 0;
}

static bool has_future(const struct grpc_connection *connection)
{
    const struct stream_state *state = stream_state(connection->stream);
    return !connection->is_closing && state->failure == 0 && !state->input_has_ended &&
           (nghttp2_session_want_read(connection->session) ||
            nghttp2_session_want_write(connection->session));
}

static void end_session(struct grpc_connection *connection)
{
    nghttp2_session_terminate_session(connection->session, NGHTTP2_NO_ERROR);
    transmit(connection);
    nghttp2_session_del(take_pointer(&connection->session));
    list_remove(&connection->node);
    stream_break(connection->stream, ESHUTDOWN);
    list_each (struct grpc_call, call, &connection->calls, node)
        call->is_closed = call->has_status = true;
}

bool grpc_connection_is_idle(const struct grpc_connection *connection)
{
    list_each (struct grpc_call, call, &connection->calls, node) {
        if (call->stage == GRPC_CALL_READING_STREAM || call->stage == GRPC_CALL_HELD)
            return false;
    }
    return true;
}

static void update_timer(struct grpc_connection *connection)
{
    bool is_idle = grpc_connection_is_idle(connection);
    if (is_idle != connection->is_timed)
        stream_set_timer(connection->stream,
                         is_idle ? connection->server->options.idle_timeout_ms : 0);
    connection->is_timed = is_idle;
}

static void take_turn(void *context)
{
    struct grpc_connection *connection = context;
    if (connection->session != NULL &&
        !(receive(connection) && transmit(connection) && has_future(connection)))
        end_session(connection);
    list_each (struct grpc_call, call, &connection->calls, node)
        grpc_call_settle(call);

    if (connection->session != NULL) {
        update_timer(connection);
    } else if (connection->calls.count == 0) {
        stream_close(connection->stream);
        grpc_server_release(connection->server);
        free(connection);
    }
}

static void on_timeout(void *context)
{
    grpc_connection_close(context);
}

void grpc_connection_open(struct grpc_server *server, struct stream *stream)
{
    struct grpc_connection *connection = memory_new(sizeof(*connection));
    *connection = (struct grpc_connection){.server = server, .stream = stream};
    connection->session = session_new(connection);
    server->references++;
    list_append(&server->connections, &connection->node);
    stream_hand_over(stream, (struct stream_owner){take_turn, on_timeout, connection});
}

void grpc_connection_close(struct grpc_connection *connection)
{
    connection->is_closing = true;
    list_remove(&connection->node);
    stream_wake(connection->stream);
}
