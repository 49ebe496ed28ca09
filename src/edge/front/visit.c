/* A visit between requests. Anyone may begin one, so their number and their time are bounded. */
#include <errno.h>

#include "base/clock.h"
#include "edge/front/state.h"
#include "net/tls/tls_server.h"

enum {
    /* The oldest makes way, so that holding connections open keeps nobody out. */
    MAX_ARRIVALS = 2048,
    MAX_VISITS_PER_NETWORK = 1024,
    /* A TLS handshake counts as part of the first head. */
    HEAD_TIMEOUT_MS = 10 * SECOND_MS,
    /* Below the matcher's, so that its end of an idle connection is not the first to close. */
    IDLE_TIMEOUT_MS = MINUTE_MS,
    /* Closing on a caller who still sends would reset the connection, and could lose the reply. */
    LINGER_MS = 10 * SECOND_MS,
};

struct network {
    struct in6_addr address;
    struct table_node by_address;
    size_t visit_count;
};

static struct network *network_join(struct front *front, const struct end *caller)
{
    struct in6_addr address = end_network(caller);
    struct network *network =
        table_find(&front->networks, &address, sizeof(address), struct network, by_address);
    if (network == NULL) {
        network = memory_new(sizeof(*network));
        network->address = address;
        table_add(&front->networks, &network->by_address, &network->address, sizeof(address));
    }
    network->visit_count++;
    return network;
}

static void end_exchange(struct visit *visit)
{
    visit->front->call_count -= visit->is_call;
    visit->is_call = false;
    buffer_fini(&visit->exchange.head);
    visit->exchange = (struct exchange){0};
}

static void visit_free(void *guest)
{
    struct visit *visit = guest;
    end_exchange(visit);
    if (--visit->network->visit_count == 0) {
        table_remove(&visit->front->networks, &visit->network->by_address);
        free(visit->network);
    }
    list_remove(&visit->in_arrivals);
    request_parser_fini(&visit->parser);
    free(visit);
}

static void begin_arrival(struct visit *visit)
{
    struct list *arrivals = &visit->front->arrivals;
    size_t share = MAX(visit->connection->relay->max_connections / 4, 1);
    if (arrivals->count >= MIN(share, MAX_ARRIVALS))
        connection_cut(list_first(arrivals, struct visit, in_arrivals)->connection,
                       DROP_EDGE_FLOWS);
    list_append(arrivals, &visit->in_arrivals);
    list_remove(&visit->connection->in_idlers);
    connection_set_limit(visit->connection, (struct time_limit){HEAD_TIMEOUT_MS, DROP_TIMED_OUT});
}

static bool read_head(struct visit *visit)
{
    struct connection *connection = visit->connection;
    const struct stream_state *state = stream_state(connection->stream);
    struct error why;
    struct request_step step =
        request_parser_next(&visit->parser, state->input, state->input_length, &why);
    stream_consume(connection->stream, step.used_bytes);

    if (step.event == REQUEST_REFUSED) {
        bool is_malformed = step.refusal_status == HTTP_STATUS_BAD_REQUEST;
        connection_count_drop(connection, is_malformed ? DROP_MALFORMED : DROP_TOO_LARGE);
        return reply_error(visit, step.refusal_status,
                           is_malformed ? "invalid_request" : "too_large", "%s", why.message);
    }
    if (step.event == REQUEST_HEAD) {
        list_remove(&visit->in_arrivals);
        list_remove(&connection->in_idlers);
        connection_set_limit(connection, (struct time_limit){0});
        __attribute__((cleanup(request_head_fini))) struct request_head head =
            request_parser_take_head(&visit->parser);
        return dispatch(visit, &head);
    }

    bool is_idle = visit->in_arrivals.owner == NULL;
    if (is_idle && visit->parser.part == REQUEST_IN_HEAD)
        begin_arrival(visit);
    else if (is_idle && visit->front->is_draining)
        return visit_end(visit);
    return !state->input_has_ended;
}

/* What an idle uplink says can only be its farewell. */
static void watch_uplink(struct connection *connection)
{
    const struct stream_state *state = stream_state(connection->uplink->stream);
    if (state->input_length > 0 || state->peer_has_ended || state->failure != 0)
        uplink_close(connection);
}

static bool await_request(struct connection *connection, struct stream *turn)
{
    struct visit *visit = connection->guest;
    const struct stream_state *state = stream_state(connection->stream);
    if (state->failure != 0) {
        connection_count_drop(connection, state->failure == EPROTO ? DROP_TLS : DROP_NONE);
        return false;
    }
    if (visit->is_denied_tls)
        return connection_fail(connection, DROP_ADDRESS_RATE);
    bool is_callers_turn = turn == connection->stream;
    if (connection->uplink != NULL)
        watch_uplink(connection);
    /* A caller that does not read its replies gets no more of them. */
    if (!is_callers_turn || state->queued_bytes > 0)
        return true;

    if (visit->is_fresh && state->input_length > 0 && *state->input == *HOP_MARK) {
        connection_set_conduct(connection, hop_entrance_take_turn);
        return true;
    }
    visit->is_fresh &= state->input_length == 0;
    return read_head(visit);
}

static struct cipher *open_cipher(void *context)
{
    struct visit *visit = context;
    const struct connection *connection = visit->connection;
    visit->is_denied_tls = !ration_take(&visit->front->handshakes, connection->caller.far.address,
                                        uv_now(connection->relay->loop));
    return visit->is_denied_tls ? NULL : tls_server_open(visit->front->tls);
}

void visit_open(int fd, const struct leg *caller, void *context)
{
    struct front *front = context;
    struct connection *connection = connection_open(front->options.relay, fd, caller);
    if (connection == NULL)
        return;
    struct visit *visit = memory_new(sizeof(*visit));
    *visit = (struct visit){front, connection, network_join(front, &caller->far), .is_fresh = true};
    connection->guest = visit;
    connection->free_guest = visit_free;
    connection->conduct = await_request;
    stream_offer_encryption(connection->stream, open_cipher, visit);
    if (visit->network->visit_count > MAX_VISITS_PER_NETWORK)
        connection_cut(connection, DROP_ADDRESS_FLOWS);
    else
        begin_arrival(visit);
}

static bool become_idle(struct visit *visit, conduct *next, int64_t stall_ms)
{
    struct connection *connection = visit->connection;
    end_exchange(visit);
    list_remove(&visit->in_arrivals);
    list_move(&connection->relay->idlers, &connection->in_idlers);
    connection_set_limit(connection, (struct time_limit){stall_ms, DROP_NONE, true});
    connection_set_conduct(connection, next);
    return true;
}

bool visit_go_on(struct visit *visit)
{
    return become_idle(visit, await_request, IDLE_TIMEOUT_MS);
}

static bool linger(struct connection *connection, struct stream *turn)
{
    const struct stream_state *state = stream_state(turn);
    stream_consume(turn, state->input_length);
    return state->failure == 0 && (!state->input_has_ended || state->queued_bytes > 0);
}

bool visit_end(struct visit *visit)
{
    uplink_close(visit->connection);
    request_parser_fini(&visit->parser);
    stream_end(visit->connection->stream);
    return become_idle(visit, linger, LINGER_MS);
}
