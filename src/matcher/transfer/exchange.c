/* Every exchange ends in exchange_on_wake, however it went, so that there is one way out. */
#include "matcher/transfer/exchange.h"

#include <pthread.h>
#include <signal.h>

#include "base/list.h"
#include "base/log.h"
#include "files/build_limits.h"

#define RETRY_AFTER_SECONDS "30"

enum {
    INBOX_FULL_BYTES = 1 * MIB,
    LANE_MAX_WAITING = 1024,
};

static const size_t lane_max_threads[LANE_COUNT] = {
    [LANE_UPLOAD] = 4,    [LANE_FETCH] = 16,    [LANE_ARCHIVE] = 2,
    [LANE_SAVE_PUT] = 16, [LANE_SAVE_GET] = 16,
};

struct transfers {
    uv_loop_t *loop;
    struct blobs *blobs;
    struct list waiting[LANE_COUNT];
    struct list running[LANE_COUNT];
    size_t handle_count; /* each exchange's, and `alive` */
    uv_idle_t alive;     /* never started: closing it puts off on_closed */
    void (*on_closed)(void *context);
    void *context;
};

struct exchange {
    struct transfers *transfers;
    const struct exchange_route *route;
    void *context;
    uv_async_t wake;
    atomic_bool is_cancelled;

    /* The loop's own. */
    struct list_node in_lane;
    struct http_request *request;
    pthread_t thread;
    bool has_thread;
    bool is_paused;
    bool is_replying;
    bool is_body_too_large;

    /* Shared, under the mutex. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct buffer inbox;
    bool is_body_whole;
    struct buffer outbox;
    enum {
        OUTBOX_FREE,
        OUTBOX_FILLED,
        OUTBOX_SENDING
    } outbox_state;
    bool is_done;

    /* The thread's own until it is done. */
    bool is_served;
    const char *not_found_code;
    struct error err;
};

static void exchange_lock(struct exchange *exchange)
{
    pthread_mutex_lock(&exchange->mutex);
}

static void exchange_unlock(struct exchange *exchange)
{
    pthread_cond_signal(&exchange->changed);
    pthread_mutex_unlock(&exchange->mutex);
}

static void exchange_set_done(struct exchange *exchange)
{
    exchange_lock(exchange);
    exchange->is_done = true;
    exchange_unlock(exchange);
    uv_async_send(&exchange->wake);
}

struct blobs *exchange_blobs(const struct exchange *exchange)
{
    return exchange->transfers->blobs;
}

const atomic_bool *exchange_cancelled(const struct exchange *exchange)
{
    return &exchange->is_cancelled;
}

void exchange_set_not_found(struct exchange *exchange, const char *code)
{
    exchange->not_found_code = code;
}

static bool exchange_goes_on(const struct exchange *exchange, struct error *err)
{
    return !atomic_load(&exchange->is_cancelled) || error_set(err, "the request was cut short");
}

bool exchange_read(struct exchange *exchange, struct buffer *body, bool *is_whole,
                   struct error *err)
{
    exchange_lock(exchange);
    while (exchange->inbox.length == 0 && !exchange->is_body_whole && !exchange->is_cancelled)
        pthread_cond_wait(&exchange->changed, &exchange->mutex);
    size_t length = exchange->inbox.length;
    buffer_append(body, exchange->inbox.data, length);
    buffer_truncate(&exchange->inbox, 0);
    *is_whole = exchange->is_body_whole;
    exchange_unlock(exchange);

    if (length >= INBOX_FULL_BYTES)
        uv_async_send(&exchange->wake);
    return length > 0 || exchange_goes_on(exchange, err);
}

bool exchange_read_all(struct exchange *exchange, struct buffer *body, struct error *err)
{
    for (bool is_whole = false; !is_whole;) {
        if (!exchange_read(exchange, body, &is_whole, err))
            return false;
    }
    return true;
}

bool exchange_write(struct exchange *exchange, struct buffer *piece, struct error *err)
{
    exchange_lock(exchange);
    while (exchange->outbox_state != OUTBOX_FREE && !exchange->is_cancelled)
        pthread_cond_wait(&exchange->changed, &exchange->mutex);
    if (exchange->outbox_state == OUTBOX_FREE) {
        struct buffer spare = exchange->outbox;
        exchange->outbox = *piece;
        exchange->outbox_state = OUTBOX_FILLED;
        *piece = spare;
    }
    exchange_unlock(exchange);

    buffer_truncate(piece, 0);
    uv_async_send(&exchange->wake);
    return exchange_goes_on(exchange, err);
}

static void *exchange_run(void *argument)
{
    struct exchange *exchange = argument;
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    exchange->is_served = exchange->route->serve(exchange, exchange->context, &exchange->err);
    exchange_set_done(exchange);
    return NULL;
}

/* Ends an exchange that has no thread. */
static void exchange_turn_away(struct exchange *exchange, const char *reason)
{
    list_remove(&exchange->in_lane);
    error_write(&exchange->err, "%s", reason);
    exchange->err.number = EBUSY;
    exchange_set_done(exchange);
}

static void exchange_cancel(struct exchange *exchange)
{
    exchange_lock(exchange);
    exchange->is_cancelled = true;
    exchange_unlock(exchange);
    if (!exchange->has_thread)
        exchange_turn_away(exchange, "the request was cut short");
}

static void exchange_on_hangup(struct http_request *request, void *context)
{
    exchange_cancel(context);
}

static void exchange_on_data(struct http_request *request, const char *bytes, size_t length,
                             void *context)
{
    struct exchange *exchange = context;
    exchange_lock(exchange);
    buffer_append(&exchange->inbox, bytes, length);
    exchange->is_paused = exchange->inbox.length >= INBOX_FULL_BYTES;
    exchange_unlock(exchange);
    if (exchange->is_paused)
        http_pause_body(request);
}

static void exchange_on_end(struct http_request *request, enum http_body_result result,
                            void *context)
{
    struct exchange *exchange = context;
    exchange->is_body_too_large = result == HTTP_BODY_TOO_LARGE;
    if (result != HTTP_BODY_COMPLETE) {
        exchange_cancel(exchange);
        return;
    }
    exchange_lock(exchange);
    exchange->is_body_whole = true;
    exchange_unlock(exchange);
}

static void exchange_on_sent(struct http_request *request, void *context)
{
    struct exchange *exchange = context;
    exchange_lock(exchange);
    exchange->outbox_state = OUTBOX_FREE;
    exchange_unlock(exchange);
}

static void lane_advance(struct transfers *transfers, enum lane lane)
{
    list_each (struct exchange, exchange, &transfers->waiting[lane], in_lane) {
        if (transfers->running[lane].count == lane_max_threads[lane])
            return;
        exchange->has_thread = pthread_create(&exchange->thread, NULL, exchange_run, exchange) == 0;
        if (!exchange->has_thread) {
            exchange_turn_away(exchange, "the matcher cannot start another thread");
            continue;
        }
        list_move(&transfers->running[lane], &exchange->in_lane);
        struct http_body_reader reader = {exchange->route->max_body_bytes, exchange_on_data,
                                          exchange_on_end, exchange};
        if (reader.max_bytes > 0)
            http_stream_body(exchange->request, &reader);
    }
}

static void exchange_reply_failure(const struct exchange *exchange)
{
    struct http_request *request = exchange->request;
    const struct error *err = &exchange->err;
    if (exchange->is_body_too_large) {
        http_reply_error(request, 413, "too_large", "the body is larger than the limit of %s",
                         size_text(exchange->route->max_body_bytes).text);
    } else if (exchange->not_found_code != NULL) {
        http_reply_error(request, 404, exchange->not_found_code, "%s", err->message);
    } else if (err->number == E2BIG) {
        http_reply_error(request, 413, "too_large", "%s", err->message);
    } else if (err->number == 0) {
        http_reply_error(request, 400, "invalid_request", "%s", err->message);
    } else if (!exchange->has_thread) {
        http_add_header(request, "Retry-After", RETRY_AFTER_SECONDS);
        http_reply_error(request, 429, "too_many_requests", "%s", err->message);
    } else {
        bool is_full = error_is_disk_full(err);
        log_warning("%s: %s", http_path(request), err->message);
        http_add_header(request, "Retry-After", RETRY_AFTER_SECONDS);
        http_reply_error(request, 503, is_full ? "disk_full" : "store_unavailable",
                         "the matcher's %s: %s", is_full ? "disk is full" : "storage failed",
                         err->message);
    }
}

static void exchange_reply(const struct exchange *exchange)
{
    const struct exchange_route *route = exchange->route;
    if (exchange->is_replying && exchange->is_served)
        http_reply_end(exchange->request);
    else if (exchange->is_replying)
        http_abort(exchange->request);
    else if (!exchange->is_served)
        exchange_reply_failure(exchange);
    else if (route->conclude == NULL)
        http_reply(exchange->request, 204, NULL, NULL, 0);

    if (route->conclude != NULL)
        route->conclude(exchange->is_served ? exchange->request : NULL, exchange->context);
}

static void transfers_release(struct transfers *transfers)
{
    if (--transfers->handle_count > 0)
        return;
    transfers->on_closed(transfers->context);
    free(transfers);
}

static void exchange_on_closed(uv_handle_t *handle)
{
    struct exchange *exchange = handle->data;
    transfers_release(exchange->transfers);
    pthread_mutex_destroy(&exchange->mutex);
    pthread_cond_destroy(&exchange->changed);
    buffer_fini(&exchange->inbox);
    buffer_fini(&exchange->outbox);
    free(exchange->context);
    free(exchange);
}

static void exchange_finish(struct exchange *exchange)
{
    if (exchange->has_thread)
        pthread_join(exchange->thread, NULL);
    list_remove(&exchange->in_lane);
    /* `conclude` may keep the request for longer than we live. */
    http_on_hangup(exchange->request, NULL, NULL);
    exchange_reply(exchange);
    uv_close((uv_handle_t *)&exchange->wake, exchange_on_closed);
    lane_advance(exchange->transfers, exchange->route->lane);
}

static void exchange_on_wake(uv_async_t *wake)
{
    struct exchange *exchange = wake->data;
    exchange_lock(exchange);
    bool has_room = exchange->inbox.length < INBOX_FULL_BYTES;
    bool has_piece = exchange->outbox_state == OUTBOX_FILLED;
    bool is_done = exchange->is_done;
    if (has_piece)
        exchange->outbox_state = OUTBOX_SENDING;
    exchange_unlock(exchange);

    if (has_piece) {
        if (!exchange->is_replying)
            http_reply_begin(exchange->request, exchange->route->is_partial ? 206 : 200,
                             "application/octet-stream");
        exchange->is_replying = true;
        http_reply_write(exchange->request, buffer_text(&exchange->outbox), exchange->outbox.length,
                         exchange_on_sent, exchange);
    }
    if (is_done) {
        exchange_finish(exchange);
    } else if (exchange->is_paused && has_room) {
        exchange->is_paused = false;
        http_resume_body(exchange->request);
    }
}

void exchange_start_take(struct transfers *transfers, struct http_request *request,
                         const struct exchange_route *route, void *context)
{
    struct exchange *exchange = memory_new(sizeof(*exchange));
    *exchange = (struct exchange){
        .transfers = transfers,
        .route = route,
        .context = context,
        .request = request,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    uv_async_init(transfers->loop, &exchange->wake, exchange_on_wake);
    exchange->wake.data = exchange;
    transfers->handle_count++;

    if (transfers->waiting[route->lane].count == LANE_MAX_WAITING) {
        auto_free char *reason =
            string_format("the limit of %d waiting transfers has been reached", LANE_MAX_WAITING);
        exchange_turn_away(exchange, reason);
    } else if (http_has_hung_up(request)) {
        exchange_cancel(exchange);
    } else {
        http_on_hangup(request, exchange_on_hangup, exchange);
        list_append(&transfers->waiting[route->lane], &exchange->in_lane);
        lane_advance(transfers, route->lane);
    }
}

struct transfers *transfers_new(uv_loop_t *loop, struct blobs *blobs)
{
    struct transfers *transfers = memory_new(sizeof(*transfers));
    *transfers = (struct transfers){.loop = loop, .blobs = blobs, .handle_count = 1};
    uv_idle_init(loop, &transfers->alive);
    transfers->alive.data = transfers;
    return transfers;
}

static void transfers_on_alive_closed(uv_handle_t *handle)
{
    transfers_release(handle->data);
}

void transfers_close(struct transfers *transfers, void (*on_closed)(void *context), void *context)
{
    transfers->on_closed = on_closed;
    transfers->context = context;
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        list_each (struct exchange, exchange, &transfers->waiting[lane], in_lane)
            exchange_cancel(exchange);
        list_each (struct exchange, exchange, &transfers->running[lane], in_lane)
            exchange_cancel(exchange);
    }
    uv_close((uv_handle_t *)&transfers->alive, transfers_on_alive_closed);
}
