/* What the files of the gRPC server share. Its users see only grpc_server.h.
 *
 * - A call is freed once its owner has finished it and its HTTP/2 stream has closed, in its
 *   connection's turn. A connection outlives its calls, and the server its connections.
 * - The owner's callbacks run only from that turn. The functions that the owner calls hand frames
 *   to nghttp2, and wake the stream.
 * - Input is passed on as it arrives, so nghttp2 may renew the caller's credit by itself.
 */
#pragma once

#include <nghttp2/nghttp2.h>

#include "base/list.h"
#include "net/grpc/grpc_framing.h"
#include "net/grpc/grpc_server.h"

struct grpc_server {
    struct grpc_options options;
    struct list connections; /* that are open; oldest first */
    size_t references;       /* one for each connection, and one until it is closed */
    size_t held_bytes;       /* the sum of its calls' */
};

struct grpc_connection {
    struct grpc_server *server;
    struct list_node node;
    struct stream *stream;
    nghttp2_session *session; /* NULL once it has ended */
    struct list calls;
    bool is_closing;
    bool is_timed; /* as idle */
};

enum grpc_call_stage {
    GRPC_CALL_IN_HEADERS,
    GRPC_CALL_READING_REQUEST,
    GRPC_CALL_READING_STREAM,
    GRPC_CALL_HELD, /* by its owner */
    GRPC_CALL_FINISHED,
};

struct grpc_callback {
    grpc_handler *run;
    void *context;
};

struct grpc_call {
    struct grpc_connection *connection;
    struct list_node node;
    int32_t id;
    enum grpc_call_stage stage;
    struct buffer headers; /* names and values in turn, each ended by NUL */
    bool has_too_many_headers;

    struct grpc_deframer deframer;
    const ProtobufCMessageDescriptor *type;
    struct buffer request; /* the only one, until the caller's half ends */
    bool has_request;
    grpc_message_handler *on_message;
    struct grpc_callback on_end; /* its context is on_message's too */
    struct grpc_callback on_cancel;
    struct grpc_callback on_sent;

    struct buffer output;
    size_t sent_bytes; /* at the start of `output` */
    bool has_begun_reply;
    bool has_status; /* so nothing more is read or queued */
    enum grpc_status status;
    struct buffer status_message; /* as it goes on the wire */
    bool is_closed;
    size_t held_bytes; /* when it was last weighed */
};

/* grpc_server.c */
void grpc_server_release(struct grpc_server *server);

/* grpc_connection.c */
void grpc_connection_open(struct grpc_server *server, struct stream *stream);
bool grpc_connection_is_idle(const struct grpc_connection *connection);
/* The rest follows in the connection's next turn. */
void grpc_connection_close(struct grpc_connection *connection);

/* grpc_call.c */
struct grpc_call *grpc_call_new(struct grpc_connection *connection, int32_t id);
void grpc_call_add_header(struct grpc_call *call, const nghttp2_nv *header);
void grpc_call_begin(struct grpc_call *call);
void grpc_call_receive(struct grpc_call *call, const uint8_t *bytes, size_t length);
void grpc_call_end_input(struct grpc_call *call);
/* Counts what the call holds. If that and `more_bytes` would be too much, ends it instead. */
bool grpc_call_weigh(struct grpc_call *call, size_t more_bytes);
/* Runs the callback that is due, if any, and frees the call if it is over. */
void grpc_call_settle(struct grpc_call *call);

/* grpc_reply.c. Ends the call for the caller, while its owner may still hold it. */
void grpc_call_set_status(struct grpc_call *call, enum grpc_status status, const char *message);
/* Answers a request that is not gRPC. */
void grpc_call_refuse_http(struct grpc_call *call, const char *http_status);
