/* Decides when there is room for one more connection. */
#include "net/grpc/grpc_connection.h"

struct grpc_server *grpc_server_new(const struct grpc_options *options)
{
    assert(options->max_connections > 0 && options->max_message_bytes > 0);
    struct grpc_server *server = memory_new(sizeof(*server));
    *server = (struct grpc_server){.options = *options, .references = 1};
    return server;
}

static bool evict_oldest(struct grpc_server *server)
{
    list_each (struct grpc_connection, connection, &server->connections, node) {
        if (grpc_connection_is_idle(connection)) {
            grpc_connection_close(connection);
            return true;
        }
    }
    return false;
}

void grpc_server_take(struct grpc_server *server, struct stream *stream)
{
    if (server->connections.count < server->options.max_connections || evict_oldest(server))
        grpc_connection_open(server, stream);
    else
        stream_close(stream);
}

void grpc_server_release(struct grpc_server *server)
{
    if (--server->references == 0)
        free(server);
}

void grpc_server_close(struct grpc_server *server)
{
    list_each (struct grpc_connection, connection, &server->connections, node)
        grpc_connection_close(connection);
    grpc_server_release(server);
}
