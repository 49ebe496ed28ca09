#include "keeper/compat/agones/agones.h"

#include "base/units.h"
#include "keeper/compat/agones/sidecar.h"
#include "keeper/compat/loopback.h"
#include "net/handle.h"

enum {
    GRPC_PORT = 9357,
    HTTP_PORT = 9358,
    CONNECTIONS_MAX = 64, /* of each protocol */
    GRPC_HELD_MAX_BYTES = 16 * MIB,
};

static void on_http2(struct stream *stream, const struct peer *peer, void *context)
{
    const struct sidecar *sidecar = context;
    grpc_server_take(sidecar->grpc, stream);
}

static bool listen_for_game(const struct sidecar *sidecar, const char *variable,
                            uint16_t fixed_port, struct error *err)
{
    uint16_t port;
    if (!loopback_serve(sidecar->http, sidecar->context->start, fixed_port, &port, err))
        return false;
    additions_format_env(sidecar->context->additions, variable, "%u", port);
    return true;
}

static bool open_sidecar(void *state, const struct vendor_context *context, struct error *err)
{
    struct sidecar *sidecar = state;
    struct http_options http = {
        .handler = agones_rest_serve,
        .context = sidecar,
        .max_connections = CONNECTIONS_MAX,
        .on_http2 = on_http2,
    };
    /* No idle timeout: a client that loses its connection never pings again. */
    struct grpc_options grpc = {
        .handler = agones_grpc_serve,
        .context = sidecar,
        .max_connections = CONNECTIONS_MAX,
        .max_message_bytes = AGONES_MAX_REQUEST_BYTES,
        .max_held_bytes = GRPC_HELD_MAX_BYTES,
    };
    *sidecar = (struct sidecar){
        .context = context,
        .hosting = context->hosting,
        .http = http_server_new(context->loop, &http),
        .grpc = grpc_server_new(&grpc),
        .created_at_s = clock_wall_ms() / SECOND_MS,
        .shutdown_timer = timer_new(context->loop, sidecar),
        .watch_timer = timer_new(context->loop, sidecar),
    };
    return listen_for_game(sidecar, "AGONES_SDK_HTTP_PORT", HTTP_PORT, err) &&
           listen_for_game(sidecar, "AGONES_SDK_GRPC_PORT", GRPC_PORT, err);
}

static void announce(void *state)
{
    struct sidecar *sidecar = state;
    if (sidecar->hosting->rooms.is_stopping && sidecar->deleted_at_s == 0)
        sidecar->deleted_at_s = clock_wall_ms() / SECOND_MS;
    agones_players_follow(sidecar);
    agones_watches_wake(sidecar);
}

static void close_sidecar(void *state)
{
    struct sidecar *sidecar = state;
    agones_watches_close(sidecar);
    handle_close(take_pointer(&sidecar->watch_timer));
    handle_close(take_pointer(&sidecar->shutdown_timer));
    http_server_close(take_pointer(&sidecar->http));
    grpc_server_close(take_pointer(&sidecar->grpc));
    members_fini(&sidecar->early_players);
}

const struct vendor_sdk agones_sdk = {sizeof(struct sidecar), open_sidecar, announce,
                                      close_sidecar};
