/* Decides what becomes of one request. */
#include "base/clock.h"
#include "base/text.h"
#include "edge/front/forward.h"
#include "edge/front/state.h"
#include "edge/tcp/proxy_header.h"
#include "model/edge_call.h"
#include "model/token_pin.h"
#include "net/tls/tls_client.h"
#include "net/websocket_handshake.h"

static bool is_encrypted(const struct visit *visit)
{
    return stream_state(visit->connection->stream)->is_encrypted;
}

static bool is_preflight(const struct request_head *head)
{
    return text_equal(head->method, "OPTIONS");
}

static bool serve_ping(struct visit *visit, const struct request_head *head)
{
    struct connection *connection = visit->connection;
    struct websocket_pings *pings = &visit->front->websocket_pings;
    struct error why;
    auto_buffer struct buffer reply = {0};
    if (!ration_take(&pings->ration, connection->caller.far.address,
                     uv_now(connection->relay->loop))) {
        connection_count_drop(connection, DROP_ADDRESS_RATE);
        return reply_error(visit, 429, "rate_limited",
                           "pings take %zu connections a second from one address, and %zu in all",
                           pings->ration.each_per_second, pings->ration.all_per_second);
    }
    if (!handshake_accept(&reply, head, &why))
        return reply_error(visit, 400, "invalid_request", "%s", why.message);
    stream_send(connection->stream, &(struct iovec){reply.data, reply.length}, 1);
    websocket_pings_serve_take(pings, head->path, take_pointer(&connection->stream));
    return false;
}

static bool serve_admit(struct visit *visit, const struct request_head *head,
                        const struct target *target)
{
    if (is_preflight(head))
        return reply_no_content(visit);
    if (!text_equal(head->method, "POST"))
        return reply_error(visit, 405, "method_not_allowed", "/admit takes POST");
    struct passage *passage = passages_find(visit->front->options.passages, target->room.text);
    if (passage == NULL)
        return reply_dropped(visit, DROP_NO_ROUTE);
    /* So a client can always make the call, whatever the manifest says today. */
    if (!passage->route.rules.requires_ticket)
        return reply_no_content(visit);

    auto_free char *ticket = target_copy_ticket(head);
    enum drop drop = gate_check_ticket(passage, ticket, clock_wall_ms());
    if (drop == DROP_NONE)
        drop = gate_admit(passage, visit->connection->caller.far.address, clock_monotonic_ms());
    return drop == DROP_NONE ? reply_no_content(visit) : reply_dropped(visit, drop);
}

/* With no name: the first of the request's own kind, or else the first of the other. */
static struct tcp_lane *find_lane(const struct passage *passage, const char *name,
                                  enum protocol wanted)
{
    struct tcp_lane *other = NULL;
    for (size_t i = 0; passage != NULL && i < passage->route.slots.count; i++) {
        const struct lane *lane = &passage->lanes[i];
        if ((lane->protocol != PROTOCOL_WS && lane->protocol != PROTOCOL_HTTP) ||
            (*name != '\0' && !text_equal(name, passage->route.slots.items[i].name)))
            continue;
        if (lane->protocol == wanted)
            return lane->tcp;
        other = other ?: lane->tcp;
    }
    return other;
}

static enum drop enter_room(struct connection *connection, struct tcp_lane *lane,
                            const char *ticket)
{
    const struct passage *passage = lane->lane->passage;
    if (passage->route.run == 0 || passage->route.is_closing)
        return DROP_NO_SERVER;
    enum drop drop = passage->route.rules.requires_ticket
                         ? gate_check_ticket(passage, ticket, clock_wall_ms())
                         : DROP_NONE;
    bool is_there = connection->uplink != NULL && connection->uplink->lane == lane;
    return drop != DROP_NONE || is_there ? drop : uplink_to_room(connection, lane, ENTRY_BY_TICKET);
}

static bool pass_to_room(struct visit *visit, const struct request_head *head,
                         const struct target *target)
{
    auto_free char *ticket = target_copy_ticket(head);
    const struct passage *passage =
        target->kind == TARGET_SET
            ? sets_choose(visit, target, ticket)
            : passages_find(visit->front->options.passages, target->room.text);
    struct tcp_lane *lane =
        find_lane(passage, target->port, target_is_websocket(head) ? PROTOCOL_WS : PROTOCOL_HTTP);
    enum drop drop = lane == NULL ? DROP_NO_ROUTE : enter_room(visit->connection, lane, ticket);
    /* A browser asks before it sends the header with the ticket. */
    if (drop == DROP_NO_TICKET && is_preflight(head))
        return reply_no_content(visit);
    if (drop != DROP_NONE)
        return reply_dropped(visit, drop);

    auto_buffer struct buffer own = {0};
    buffer_format(&own, "X-Forwarded-For: %s\r\nX-Forwarded-Proto: %s\r\n",
                  end_host_text(&visit->connection->caller.far).text,
                  is_encrypted(visit) ? "https" : "http");
    if (target->prefix_length > 0)
        buffer_format(&own, "X-Forwarded-Prefix: %.*s\r\n", (int)target->prefix_length, head->path);
    forward_write_head(&visit->exchange.head, head, target->prefix_length, own.data);
    return exchange_begin(visit, head);
}

static enum drop reach_matcher(struct front *front, struct connection *connection)
{
    /* The rest is for players. */
    if (front->call_count >= MAX(connection->relay->max_connections / 2, 1))
        return DROP_EDGE_FLOWS;
    const struct uplink *uplink = connection->uplink;
    if (uplink != NULL && uplink->lane == NULL && !uplink->is_expiring)
        return DROP_NONE;
    struct cipher *cipher = tls_is_called_for(&front->matcher, token_pin(front->options.token))
                                ? tls_client_open(front->matcher_tls, &front->matcher)
                                : NULL;
    return uplink_to_matcher(connection, &front->matcher_address, cipher);
}

static bool pass_to_matcher(struct visit *visit, const struct request_head *head)
{
    struct front *front = visit->front;
    if (front->options.keeps_api_private && front->domain == NULL)
        return reply_error(visit, 404, "not_found",
                           "this edge passes no API calls on, as the API listens only on loopback");
    enum drop drop = reach_matcher(front, visit->connection);
    if (drop != DROP_NONE)
        return reply_dropped(visit, drop);
    visit->is_call = true;
    front->call_count++;

    auto_free char *own =
        string_format(EDGE_CALL_HEADER ": %s %s %s %s\r\n", front->options.token,
                      front->options.passages->own->name, is_encrypted(visit) ? "tls" : "plain",
                      end_host_text(&visit->connection->caller.far).text);
    forward_write_head(&visit->exchange.head, head, 0, own);
    return exchange_begin(visit, head);
}

bool dispatch(struct visit *visit, const struct request_head *head)
{
    struct target target = target_find(head, visit->front->domain);
    switch (target.kind) {
    case TARGET_MATCHER:
        return pass_to_matcher(visit, head);
    case TARGET_PING:
        return serve_ping(visit, head);
    case TARGET_ADMIT:
        return serve_admit(visit, head, &target);
    case TARGET_ROOM:
    case TARGET_SET:
        return pass_to_room(visit, head, &target);
    case TARGET_NOWHERE:
        break;
    }
    return reply_dropped(visit, DROP_NO_ROUTE);
}
