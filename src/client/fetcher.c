#include "client/fetcher.h"

#include <curl/curl.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/table.h"
#include "base/units.h"
#include "client/client.h"
#include "net/curl_socket.h"
#include "net/handle.h"

enum {
    IDLE_CONNECTIONS_MAX = 2 * LANE_MAX_RUNNING,
};

struct fetcher {
    uv_loop_t *loop;
    CURLM *multi;
    uv_timer_t *timer;
    const char *certificates_path;
    struct table lanes; /* those that hold a fetch */
};

struct lane {
    char *name;
    struct table_node by_name;
    struct list running;
    struct list waiting;
};

struct fetch {
    struct fetcher *fetcher;
    struct lane *lane; /* NULL if that was full */
    struct list_node in_lane;
    CURL *easy;
    struct curl_slist *headers;
    uv_timer_t *deadline;
    int64_t timeout_ms;
    size_t max_reply_bytes;
    struct fetch_reply reply;
    void (*on_piece)(const char *bytes, size_t length, void *context);
    fetch_handler *on_done;
    void *context;
};

static struct lane *lane_find_or_add(struct fetcher *fetcher, const char *name)
{
    struct lane *lane = table_find_text(&fetcher->lanes, name, struct lane, by_name);
    if (lane == NULL) {
        lane = memory_new(sizeof(*lane));
        lane->name = string_copy(name);
        table_add_text(&fetcher->lanes, &lane->by_name, lane->name);
    }
    return lane;
}

/* One fetch has come or gone, so at most one can start. */
static void lane_advance(struct fetcher *fetcher, struct lane *lane)
{
    struct fetch *next = list_first(&lane->waiting, struct fetch, in_lane);
    if (next != NULL && lane->running.count < LANE_MAX_RUNNING) {
        list_move(&lane->running, &next->in_lane);
        curl_multi_add_handle(fetcher->multi, next->easy);
    }
    if (lane->running.count == 0) {
        table_remove(&fetcher->lanes, &lane->by_name);
        free(lane->name);
        free(lane);
    }
}

void fetch_cancel(struct fetch *fetch)
{
    if (fetch == NULL)
        return;
    curl_multi_remove_handle(fetch->fetcher->multi, fetch->easy);
    curl_easy_cleanup(fetch->easy);
    curl_slist_free_all(fetch->headers);
    list_remove(&fetch->in_lane);
    if (fetch->lane != NULL)
        lane_advance(fetch->fetcher, fetch->lane);
    handle_close(fetch->deadline);
    buffer_fini(&fetch->reply.body);
    free(fetch);
}

/* The fetch goes first, so that its handler finds its place in the lane free. */
static void fetch_finish(struct fetch *fetch, const struct error *err)
{
    struct fetch finished = *fetch;
    fetch->reply = (struct fetch_reply){0};
    fetch_cancel(fetch);
    finished.on_done(err == NULL ? &finished.reply : NULL, err, finished.context);
    buffer_fini(&finished.reply.body);
}

static void fetch_conclude(struct fetch *fetch, CURLcode result)
{
    long status = 0;
    long number = 0;
    curl_easy_getinfo(fetch->easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(fetch->easy, CURLINFO_OS_ERRNO, &number);
    fetch->reply.status = (int)status;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(fetch->easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    fetch->reply.retry_after_ms = MIN(MAX(retry_after_s, 0), INT32_MAX) * SECOND_MS;

    struct error err;
    if (result == CURLE_WRITE_ERROR)
        error_write(&err, "its reply is larger than the limit of %s",
                    size_text(fetch->max_reply_bytes).text);
    else if (result == CURLE_COULDNT_CONNECT && number != 0)
        error_write(&err, "it cannot be reached: %s", strerrordesc_np((int)number));
    else if (result != CURLE_OK)
        error_write(&err, "the request failed: %s", curl_easy_strerror(result));
    fetch_finish(fetch, result == CURLE_OK ? NULL : &err);
}

static void fetch_on_deadline(uv_timer_t *timer)
{
    struct fetch *fetch = timer->data;
    struct error err;
    if (fetch->lane == NULL)
        error_write(&err, "more requests are waiting for it than the limit of %d",
                    LANE_MAX_WAITING);
    else
        error_write(&err, "it did not answer within %s", duration_text(fetch->timeout_ms).text);
    fetch_finish(fetch, &err);
}

static size_t fetch_on_data(char *bytes, size_t item_bytes, size_t count, void *context)
{
    struct fetch *fetch = context;
    size_t length = item_bytes * count;
    long status = 0;
    curl_easy_getinfo(fetch->easy, CURLINFO_RESPONSE_CODE, &status);
    if (fetch->on_piece != NULL && status == 200) {
        fetch->on_piece(bytes, length, fetch->context);
        return length;
    }
    if (fetch->max_reply_bytes == 0)
        return length;
    if (fetch->reply.body.length + length > fetch->max_reply_bytes)
        return CURL_WRITEFUNC_ERROR;
    buffer_append(&fetch->reply.body, bytes, length);
    return length;
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    if (pem != NULL)
        curl_easy_setopt(easy, option,
                         (&(struct curl_blob){(char *)pem, strlen(pem), CURL_BLOB_COPY}));
}

static void fetch_prepare(struct fetch *fetch, const struct fetch_request *request)
{
    /* A name with no value takes away a header that libcurl would add. */
    fetch->headers = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < request->header_count; i++)
        fetch->headers = curl_slist_append(fetch->headers, request->headers[i]);

    CURL *easy = fetch->easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, fetch);
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, fetch->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lodge/" LODGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_curl_socket);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, fetch_on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, fetch);
    /* Else giving up on a request would wait for its DNS look-up to end. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* With a folder of certificates too, libcurl parses the file again for each connection. */
    if (fetch->fetcher->certificates_path != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, fetch->fetcher->certificates_path);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (request->tls.authorities != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    set_pem(easy, CURLOPT_CAINFO_BLOB, request->tls.authorities);
    set_pem(easy, CURLOPT_SSLCERT_BLOB, request->tls.certificate);
    set_pem(easy, CURLOPT_SSLKEY_BLOB, request->tls.key);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (client_url_is_loopback(request->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (request->body != NULL)
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
}

struct fetch *fetch_start(struct fetcher *fetcher, const struct fetch_request *request,
                          fetch_handler *on_done, void *context)
{
    struct fetch *fetch = memory_new(sizeof(*fetch));
    *fetch = (struct fetch){
        .fetcher = fetcher,
        .easy = curl_easy_init(),
        .deadline = timer_new(fetcher->loop, fetch),
        .timeout_ms = request->timeout_ms,
        .max_reply_bytes = request->max_reply_bytes,
        .on_piece = request->on_piece,
        .on_done = on_done,
        .context = context,
    };
    if (fetch->easy == NULL)
        abort();

    struct lane *lane = lane_find_or_add(fetcher, request->lane);
    bool has_room = lane->waiting.count < LANE_MAX_WAITING;
    uv_timer_start(fetch->deadline, fetch_on_deadline, has_room ? (uint64_t)fetch->timeout_ms : 0,
                   0);
    if (has_room) {
        fetch_prepare(fetch, request);
        fetch->lane = lane;
        list_append(&lane->waiting, &fetch->in_lane);
        lane_advance(fetcher, lane);
    }
    return fetch;
}

static void fetcher_drive(struct fetcher *fetcher, curl_socket_t fd, int events)
{
    int count;
    curl_multi_socket_action(fetcher->multi, fd, events, &count);
    const CURLMsg *done;
    while ((done = curl_multi_info_read(fetcher->multi, &count)) != NULL) {
        void *fetch;
        curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &fetch);
        fetch_conclude(fetch, done->data.result);
    }
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    uv_os_fd_t fd;
    uv_fileno((uv_handle_t *)poll, &fd);
    int ready = (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
                (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0);
    /* On an error libcurl is told to try both, and so learns the cause for itself. */
    fetcher_drive(poll->data, fd, status < 0 ? CURL_CSELECT_IN | CURL_CSELECT_OUT : ready);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *socket_context)
{
    struct fetcher *fetcher = context;
    uv_poll_t *poll = socket_context;
    if (what == CURL_POLL_REMOVE) {
        handle_close(poll);
        return 0;
    }
    if (poll == NULL) {
        poll = memory_new(sizeof(*poll));
        /* Failing here would fail every fetch; this way, one meets its deadline. */
        if (uv_poll_init_socket(fetcher->loop, poll, fd) < 0) {
            free(poll);
            return 0;
        }
        poll->data = fetcher;
        curl_multi_assign(fetcher->multi, fd, poll);
    }
    uv_poll_start(
        poll, (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
        on_socket_ready);
    return 0;
}

static void on_timer(uv_timer_t *timer)
{
    fetcher_drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int set_timer(CURLM *multi, long delay_ms, void *context)
{
    const struct fetcher *fetcher = context;
    if (delay_ms < 0)
        uv_timer_stop(fetcher->timer);
    else
        uv_timer_start(fetcher->timer, on_timer, (uint64_t)delay_ms, 0);
    return 0;
}

struct fetcher *fetcher_new(uv_loop_t *loop)
{
    struct fetcher *fetcher = memory_new(sizeof(*fetcher));
    *fetcher = (struct fetcher){
        .loop = loop,
        .multi = curl_multi_init(),
        .timer = timer_new(loop, fetcher),
        .certificates_path = getenv("SSL_CERT_FILE") ?: curl_version_info(CURLVERSION_NOW)->cainfo,
    };
    if (fetcher->multi == NULL)
        abort();
    curl_multi_setopt(fetcher->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(fetcher->multi, CURLMOPT_SOCKETDATA, fetcher);
    curl_multi_setopt(fetcher->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(fetcher->multi, CURLMOPT_TIMERDATA, fetcher);
    curl_multi_setopt(fetcher->multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS_MAX);
    return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
    assert(table_count(&fetcher->lanes) == 0);
    curl_multi_cleanup(fetcher->multi);
    handle_close(fetcher->timer);
    free(fetcher);
}
