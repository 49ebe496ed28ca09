#include "matcher/leader/standby.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/once.h"
#include "base/text.h"
#include "net/handle.h"
#include "net/relay.h"
#include "net/socket.h"
#include "net/tls/client_certificate.h"
#include "net/tls/tls_client.h"

/* "SECRET tls|plain ADDRESS trusted|untrusted TEXT"; the last two are of its certificate. */
#define RELAYED_HEADER "Lodge-Relayed"

enum {
    /* Long enough for the takeover from a silent leader. */
    WAIT_MAX_MS = TAKEOVER_MS + 2 * SECOND_MS,
    REVIEW_MS = 100,
};

struct standby {
    uv_timer_t timer; /* first, so that closing it frees the standby */
    struct standby_options options;
    bool is_standing_by;
    struct standing standing;
    struct list waiters;
    struct list relays;
    struct buffer troubles; /* those logged in this term */
};

struct waiter {
    struct standby *standby;
    struct list_node node;
    struct http_request *request; /* or else the next two, for HTTP/2 */
    struct stream *caller;
    struct peer peer;
    int64_t deadline_ms;
    bool was_relayed; /* so it goes no further, and can never go in a circle */

    /* While it is connecting. */
    struct stream *stream;
    struct tls_client *tls;
    struct cipher *cipher;
};

static void disconnect(struct waiter *waiter)
{
    if (waiter->stream != NULL)
        stream_close(take_pointer(&waiter->stream));
    tls_client_free(take_pointer(&waiter->tls));
}

static void waiter_free(struct waiter *waiter)
{
    disconnect(waiter);
    list_remove(&waiter->node);
    free(waiter);
}

static char *write_header(const struct waiter *waiter)
{
    const struct http_request *request = waiter->request;
    bool is_encrypted =
        request != NULL ? http_is_encrypted(request) : stream_state(waiter->caller)->is_encrypted;
    struct client_certificate certificate = request != NULL ? client_certificate_of_request(request)
                                                            : client_certificate_of(waiter->caller);
    return string_format(RELAYED_HEADER ": %s %s %s %s %s", waiter->standby->options.secret.text,
                         is_encrypted ? "tls" : "plain",
                         request != NULL ? http_peer_address(request) : waiter->peer.address,
                         certificate.is_trusted ? "trusted" : "untrusted", certificate.text);
}

static void log_trouble(struct standby *standby, const struct error *why)
{
    if (once_is_new(&standby->troubles, why->message))
        log_warning("cannot reach the leader at %s (if it is alive, check its --advertise): %s",
                    standby->standing.leader, why->message);
}

/* Nothing is sent before the handshake is done, so until then another leader can be tried. */
static void on_connecting(void *context)
{
    struct waiter *waiter = context;
    struct standby *standby = waiter->standby;
    const struct stream_state *state = stream_state(waiter->stream);
    if (state->failure != 0 || state->input_has_ended) {
        struct error why = {.message = "it hung up"};
        if (state->failure != 0)
            stream_explain(waiter->stream, &why);
        log_trouble(standby, &why);
        disconnect(waiter);
    } else if (waiter->cipher->is_ready) {
        struct stream *stream = take_pointer(&waiter->stream);
        auto_free char *header = write_header(waiter);
        if (waiter->request != NULL)
            relay_start_take(&standby->relays, waiter->request, header, stream);
        else
            relay_start_http2_take(&standby->relays, waiter->caller, header, stream);
        waiter_free(waiter);
    }
}

static void connect_to_leader(struct waiter *waiter)
{
    struct standby *standby = waiter->standby;
    struct endpoint leader;
    struct addresses addresses;
    struct error why;
    if (waiter->stream != NULL || waiter->was_relayed || *standby->standing.leader == '\0' ||
        !endpoint_parse(&leader, standby->standing.leader, &why) ||
        !addresses_from_endpoint(&addresses, &leader))
        return;

    int fd = socket_connect(&addresses.items[0]);
    if (fd < 0) {
        error_write(&why, "%s", strerror(errno));
        log_trouble(standby, &why);
        return;
    }
    waiter->stream =
        stream_new(standby->timer.loop, fd, (struct stream_owner){on_connecting, NULL, waiter});
    waiter->tls = tls_client_new(standby->options.pin);
    waiter->cipher = tls_client_open(waiter->tls, &leader);
    stream_encrypt(waiter->stream, waiter->cipher);
}

static bool has_hung_up(const struct waiter *waiter)
{
    if (waiter->request != NULL)
        return http_has_hung_up(waiter->request);
    return stream_state(waiter->caller)->failure != 0 ||
           stream_state(waiter->caller)->peer_has_ended;
}

/* A connection in HTTP/2 would stay with a matcher that cannot serve it, so its caller must dial
 * again. */
static void give_back(struct waiter *waiter)
{
    const struct standby *standby = waiter->standby;
    if (waiter->request != NULL && has_hung_up(waiter))
        http_abort(waiter->request);
    else if (waiter->request != NULL)
        standby->options.on_return(waiter->request, standby->options.context);
    else if (standby->is_standing_by)
        stream_close(waiter->caller);
    else
        standby->options.on_http2(waiter->caller, standby->options.context);
    waiter_free(waiter);
}

static void review(uv_timer_t *timer)
{
    struct standby *standby = timer->data;
    int64_t now_ms = clock_monotonic_ms();
    list_each (struct waiter, waiter, &standby->waiters, node) {
        if (has_hung_up(waiter) || !standby->is_standing_by || now_ms >= waiter->deadline_ms)
            give_back(waiter);
        else
            connect_to_leader(waiter);
    }
    if (standby->waiters.count == 0)
        uv_timer_stop(timer);
}

struct standby *standby_new(uv_loop_t *loop, const struct standby_options *options)
{
    struct standby *standby = memory_new(sizeof(*standby));
    standby->options = *options;
    uv_timer_init(loop, &standby->timer);
    standby->timer.data = standby;
    return standby;
}

void standby_close(struct standby *standby)
{
    if (standby == NULL)
        return;
    standby_follow(standby, NULL);
    review(&standby->timer);
    buffer_fini(&standby->troubles);
    handle_close(&standby->timer);
}

void standby_follow(struct standby *standby, const struct standing *standing)
{
    bool is_standing_by = standing != NULL && !standing->is_leader;
    struct standing followed = is_standing_by ? *standing : (struct standing){0};
    if (is_standing_by == standby->is_standing_by && followed.term == standby->standing.term)
        return;

    standby->is_standing_by = is_standing_by;
    standby->standing = followed;
    buffer_fini(&standby->troubles);
    relay_close_all(&standby->relays);
    list_each (struct waiter, waiter, &standby->waiters, node)
        disconnect(waiter);
    uv_timer_start(&standby->timer, review, 0, REVIEW_MS);
}

/* A header without the secret is a caller's own, and means nothing. */
static bool recognise_relayed(const struct standby *standby, struct http_request *request)
{
    auto_free char *header = string_copy(http_header(request, RELAYED_HEADER));
    char *rest = header;
    const char *secret = strsep(&rest, " ");
    const char *transport = strsep(&rest, " ");
    const char *address = strsep(&rest, " ");
    if (address == NULL || !secret_matches(&standby->options.secret, secret))
        return false;
    relay_set_caller(request, address, text_equal(transport, "tls"));

    struct client_certificate certificate = {text_equal(strsep(&rest, " "), "trusted")};
    text_copy(certificate.text, sizeof(certificate.text), rest ?: "");
    client_certificate_vouch(request, certificate);
    return true;
}

static void add_waiter(struct standby *standby, const struct waiter *model)
{
    struct waiter *waiter = memory_new(sizeof(*waiter));
    *waiter = *model;
    waiter->standby = standby;
    waiter->deadline_ms = clock_monotonic_ms() + WAIT_MAX_MS;
    list_append(&standby->waiters, &waiter->node);
    connect_to_leader(waiter);
    if (!uv_is_active((uv_handle_t *)&standby->timer))
        uv_timer_start(&standby->timer, review, REVIEW_MS, REVIEW_MS);
}

/* The next review looks at the stream. */
static void leave_unread(void *context)
{
}

static void hold_http2(struct standby *standby, struct stream *stream, const struct peer *peer,
                       bool was_relayed)
{
    stream_hand_over(stream, (struct stream_owner){leave_unread});
    add_waiter(standby,
               &(struct waiter){.caller = stream, .peer = *peer, .was_relayed = was_relayed});
}

bool standby_take(struct standby *standby, struct http_request *request)
{
    bool was_relayed = recognise_relayed(standby, request);
    struct peer peer;
    struct stream *http2 = was_relayed ? relay_accept_http2(request, &peer) : NULL;
    if (http2 != NULL && standby->is_standing_by)
        hold_http2(standby, http2, &peer, true);
    else if (http2 != NULL)
        standby->options.on_http2(http2, standby->options.context);
    else if (standby->is_standing_by)
        add_waiter(standby, &(struct waiter){.request = request, .was_relayed = was_relayed});
    return http2 != NULL || standby->is_standing_by;
}

bool standby_take_http2(struct standby *standby, struct stream *stream, const struct peer *peer)
{
    if (standby->is_standing_by)
        hold_http2(standby, stream, peer, false);
    return standby->is_standing_by;
}
