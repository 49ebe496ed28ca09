/* A gRPC server, on connections that someone else accepts: see `on_http2` in net/http_server.h.
 *
 * The handler gets a call once its headers have arrived, and from then on owns it. Before it
 * returns, it either asks to read the call or finishes it. The call stays valid, even once it is
 * cancelled, until the owner finishes it with exactly one of grpc_reply and grpc_finish. After that
 * no callback of it runs. The one exception spares simple handlers: a call that is cancelled while
 * it is being read, and has no on_cancel, is finished by the server.
 *
 * No function here calls back before it returns. All belong to the loop's thread.
 */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "net/grpc/grpc_status.h"
#include "net/stream.h"

struct grpc_server;
struct grpc_call;

enum {
    GRPC_MAX_CALLS = 128, /* at once, on one connection */
    GRPC_MAX_HEADER_BYTES = 32 * 1024,
    /* A caller that lets this much of a stream of replies pile up has its call ended. */
    GRPC_MAX_QUEUED_BYTES = 16 * 1024 * 1024,
};

typedef void grpc_handler(struct grpc_call *call, void *context);
/* `message` lasts until this returns. Its strings are UTF-8. */
typedef void grpc_message_handler(struct grpc_call *call, const ProtobufCMessage *message,
                                  void *context);

struct grpc_options {
    grpc_handler *handler;
    void *context;
    /* Past this, the oldest idle connection makes way, or else the new one is closed. */
    size_t max_connections;
    size_t max_message_bytes; /* of those that arrive */
    /* Closes a connection that has been idle this long; 0 never does. It is idle unless it has a
     * stream of requests, or a call that has been read and not finished. */
    int64_t idle_timeout_ms;
    /* Of headers, requests and unread replies, over all calls; 0 is no limit. The call that would
     * pass it is ended. */
    size_t max_held_bytes;
};

struct grpc_server *grpc_server_new(const struct grpc_options *options);
/* Takes a stream, encrypted or not, whose input starts with HTTP/2's preface. */
void grpc_server_take(struct grpc_server *server, struct stream *stream);
/* Sends what the sockets take at once, and hangs up on every caller, so that their on_cancel
 * callbacks run. The server frees itself once its last call is finished. */
void grpc_server_close(struct grpc_server *server);

/* "/package.Service/Method". Strings last as long as the call. */
const char *grpc_path(const struct grpc_call *call);
/* The first header of that name, which is in lower case; or NULL. */
const char *grpc_metadata(const struct grpc_call *call, const char *name);
/* The connection, to ask about its encryption. It lasts as long as the call. */
const struct stream *grpc_stream(const struct grpc_call *call);

/* For a method that takes one message: calls `on_request` once it is whole. */
void grpc_read_request(struct grpc_call *call, const ProtobufCMessageDescriptor *type,
                       grpc_message_handler *on_request, void *context);
/* For a method that takes any number: calls `on_message` for each, then `on_end` once. */
void grpc_read_stream(struct grpc_call *call, const ProtobufCMessageDescriptor *type,
                      grpc_message_handler *on_message, grpc_handler *on_end, void *context);

/* `on_cancel` runs at most once: when the caller gives up or goes away, or has been refused for
 * what it sent or left unread. The owner must still finish the call; what it sends is dropped. */
void grpc_on_cancel(struct grpc_call *call, grpc_handler *on_cancel, void *context);

/* Queues one of a stream of replies. `on_sent` may be NULL; else it runs once the caller has made
 * room for all that is queued, and the owner waits for it before sending more. */
void grpc_send(struct grpc_call *call, const ProtobufCMessage *message, grpc_handler *on_sent,
               void *context);
/* Sends the only or the last reply, and finishes the call with GRPC_OK. */
void grpc_reply(struct grpc_call *call, const ProtobufCMessage *message);
/* Finishes the call, after all that is queued. `message` may be NULL. */
void grpc_finish(struct grpc_call *call, enum grpc_status status, const char *message);
