#include "client/client.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json_reader.h"
#include "base/text.h"
#include "base/units.h"
#include "model/token_pin.h"
#include "net/api_error.h"
#include "net/curl_socket.h"
#include "net/tls/tls_client.h"
#include "net/url.h"

#define HTTPS_SCHEME "https://"

enum {
    CONNECT_TIMEOUT_MS = 10 * SECOND_MS,
    DEFAULT_STALL_TIMEOUT_MS = MINUTE_MS,
    /* How soon a call that is waiting notices a cancellation or a stall. */
    WAIT_SLICE_MS = 100,
    REPLY_MAX_BYTES = 256 * MIB,
    HEADERS_MAX_BYTES = MIB,
    SOCKET_BUFFER_BYTES = 256 * KIB,
};

struct client {
    CURLM *multi; /* keeps the connection between calls */
    CURL *easy;
    char *url;
    char *token;
    struct endpoint server; /* zeroed if libcurl cannot read the URL */
    struct tls_client *tls; /* NULL for plain text */
    const atomic_bool *cancelled;
    struct buffer headers; /* of the last reply, each ended by a NUL */
};

struct call {
    struct client *client;
    const struct client_request *request;
    struct client_reply *reply;
    struct error *err;
    off_t body_offset;
    bool has_failed; /* and `err` says why */
    char cause[CURL_ERROR_SIZE];
};

void client_global_init(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* As libcurl reads it, which allows a path and a user's name. */
static struct endpoint server_of(const char *url)
{
    struct endpoint server = {0};
    CURLU *parts = curl_url();
    char *host = NULL;
    char *port = NULL;
    uint64_t number;
    if (curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
        number_parse(port, UINT16_MAX, &number)) {
        host[strcspn(host, "]")] = '\0';
        text_copy(server.host, sizeof(server.host), host[0] == '[' ? host + 1 : host);
        server.port = (uint16_t)number;
        server.is_https = strncasecmp(url, HTTPS_SCHEME, strlen(HTTPS_SCHEME)) == 0;
    }
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return server;
}

bool client_url_is_loopback(const char *url)
{
    return host_is_loopback(server_of(url).host);
}

struct client *client_new(const char *url, const char *token, const atomic_bool *cancelled)
{
    size_t length = strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;

    struct client *client = memory_new(sizeof(*client));
    *client = (struct client){
        .multi = curl_multi_init(),
        .easy = curl_easy_init(),
        .url = string_format("%s%.*s", strstr(url, "://") ? "" : "http://", (int)length, url),
        .token = string_copy(token),
        .cancelled = cancelled,
    };
    if (client->multi == NULL || client->easy == NULL)
        abort();
    client->server = server_of(client->url);
    if (tls_is_called_for(&client->server, token_pin(token)))
        client->tls = tls_client_new(token_pin(token));
    return client;
}

void client_free(struct client *client)
{
    if (client == NULL)
        return;
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    tls_client_free(client->tls);
    buffer_fini(&client->headers);
    free(client->url);
    free(client->token);
    free(client);
}

static int call_status(const struct call *call)
{
    long status = 0;
    curl_easy_getinfo(call->client->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static bool call_accept(struct call *call, const char *bytes, size_t length)
{
    const struct client_request *request = call->request;
    if (request->on_data != NULL && call_status(call) / 100 == 2)
        return request->on_data(bytes, length, request->context, call->err);
    if (call->reply->body.length + length > REPLY_MAX_BYTES)
        return error_set(call->err, "the reply from %s is larger than the limit of %s",
                         call->client->url, size_text(REPLY_MAX_BYTES).text);
    buffer_append(&call->reply->body, bytes, length);
    return true;
}

static size_t call_on_data(char *bytes, size_t item_bytes, size_t count, void *context)
{
    struct call *call = context;
    call->has_failed = !call_accept(call, bytes, item_bytes * count);
    return call->has_failed ? CURL_WRITEFUNC_ERROR : item_bytes * count;
}

static size_t call_on_header(char *line, size_t item_bytes, size_t length, void *context)
{
    struct buffer *headers = context;
    const char *end = memchr(line, '\r', length) ?: line + length;
    buffer_append(headers, line, (size_t)(end - line));
    buffer_append_char(headers, '\0');
    return headers->length > HEADERS_MAX_BYTES ? CURL_WRITEFUNC_ERROR : length;
}

static size_t call_read_body(char *bytes, size_t item_bytes, size_t count, void *context)
{
    struct call *call = context;
    ssize_t length = pread(call->request->body_fd, bytes, item_bytes * count, call->body_offset);
    call->body_offset += MAX(length, 0);
    return length < 0 ? CURL_READFUNC_ABORT : (size_t)length;
}

/* For when a kept connection turns out to be closed. */
static int call_seek_body(void *context, curl_off_t offset, int origin)
{
    struct call *call = context;
    call->body_offset = offset;
    return CURL_SEEKFUNC_OK;
}

static struct curl_slist *call_headers(const struct call *call)
{
    const struct client_request *request = call->request;
    /* A name with no value takes away a header that libcurl would add. */
    auto_free char *type =
        string_format("Content-Type: %s", request->content_type ? request->content_type : "");
    struct curl_slist *headers = curl_slist_append(NULL, type);
    headers = curl_slist_append(headers, "Expect:");
    if (call->client->token != NULL) {
        auto_free char *bearer = string_format("Authorization: Bearer %s", call->client->token);
        headers = curl_slist_append(headers, bearer);
    }
    return request->header == NULL ? headers : curl_slist_append(headers, request->header);
}

static CURLcode on_tls_context(CURL *easy, void *ssl_context, void *context)
{
    struct client *client = context;
    tls_client_adopt(client->tls, &client->server, ssl_context);
    return CURLE_OK;
}

/* libcurl knows a pin or an authority, but not "either", so tls_client judges the server alone. */
static bool call_encrypt(struct call *call)
{
    struct client *client = call->client;
    CURL *easy = client->easy;
    if (curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context) != CURLE_OK ||
        !text_starts_with(curl_version_info(CURLVERSION_NOW)->ssl_version, "OpenSSL/"))
        return error_set(call->err, "TLS needs a libcurl that is built with OpenSSL");
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, client);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSL_ENABLE_ALPN, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);

    auto_free char *url = string_format(
        HTTPS_SCHEME "%s%s", strstr(client->url, "://") + strlen("://"), call->request->path);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PORT, (long)client->server.port);
    return true;
}

static void call_prepare(struct call *call, struct curl_slist *headers)
{
    const struct client_request *request = call->request;
    CURL *easy = call->client->easy;
    auto_free char *url = string_format("%s%s", call->client->url, request->path);

    curl_easy_reset(easy);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* A room may be called "..". */
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lodge/" LODGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)SOCKET_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SOCKET_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->cause);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_curl_socket);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, call_on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    buffer_fini(&call->client->headers);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, call_on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &call->client->headers);
    if (host_is_loopback(call->client->server.host))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (request->body_fd > 0) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, call_read_body);
        curl_easy_setopt(easy, CURLOPT_READDATA, call);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, call_seek_body);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, call);
    } else if (request->body != NULL || request->method[0] == 'P') {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body ? request->body : "");
    }
}

static curl_off_t call_moved_bytes(const struct call *call)
{
    curl_off_t sent = 0;
    curl_off_t received = 0;
    curl_easy_getinfo(call->client->easy, CURLINFO_SIZE_UPLOAD_T, &sent);
    curl_easy_getinfo(call->client->easy, CURLINFO_SIZE_DOWNLOAD_T, &received);
    return sent + received;
}

static bool call_conclude(struct call *call, CURLcode result)
{
    if (call->has_failed)
        return false;
    if (result == CURLE_OK)
        return true;
    const char *cause = call->cause[0] != '\0' ? call->cause : curl_easy_strerror(result);
    long number = 0;
    curl_easy_getinfo(call->client->easy, CURLINFO_OS_ERRNO, &number);
    if (result == CURLE_COULDNT_CONNECT && number != 0)
        cause = strerrordesc_np((int)number);
    if (result == CURLE_PEER_FAILED_VERIFICATION && call->client->tls != NULL)
        cause = tls_client_refusal(call->client->tls) ?: cause;
    return error_set(call->err, "%s %s: %s",
                     call_status(call) == 0 ? "cannot reach" : "lost the connection to",
                     call->client->url, cause);
}

static bool call_run(struct call *call)
{
    struct client *client = call->client;
    int64_t timeout_ms = call->request->stall_timeout_ms;
    if (timeout_ms == 0)
        timeout_ms = DEFAULT_STALL_TIMEOUT_MS;

    curl_off_t moved_bytes = 0;
    int64_t moved_ms = clock_monotonic_ms();
    while (client->cancelled == NULL || !atomic_load(client->cancelled)) {
        int count;
        CURLMcode code = curl_multi_perform(client->multi, &count);
        if (code != CURLM_OK)
            return error_set(call->err, "call %s: %s", client->url, curl_multi_strerror(code));
        const CURLMsg *done = curl_multi_info_read(client->multi, &count);
        if (done != NULL)
            return call_conclude(call, done->data.result);

        if (call_moved_bytes(call) != moved_bytes) {
            moved_bytes = call_moved_bytes(call);
            moved_ms = clock_monotonic_ms();
        } else if (timeout_ms > 0 && clock_monotonic_ms() - moved_ms > timeout_ms) {
            return error_set(call->err, "%s has not answered for %s", client->url,
                             duration_text(timeout_ms).text);
        }
        curl_multi_poll(client->multi, NULL, 0, WAIT_SLICE_MS, NULL);
    }
    return error_set(call->err, "the call to %s was cancelled", client->url);
}

static bool call_explain_refusal(const struct call *call)
{
    const struct client_reply *reply = call->reply;
    auto_json json_t *body = json_parse(buffer_text(&reply->body), reply->body.length, call->err);
    const char *message = api_error_message(body, NULL);
    if (message != NULL)
        return error_set(call->err, "%s", message);
    return error_set(call->err, "%s answered with status %d, and not as Lodge would",
                     call->client->url, reply->status);
}

bool client_call(struct client *client, const struct client_request *request,
                 struct client_reply *reply, struct error *err)
{
    if (client->token != NULL && text_has_control(client->token))
        return error_set(err, "the token holds a line break or another control character");

    struct call call = {.client = client, .request = request, .reply = reply, .err = err};
    struct curl_slist *headers = call_headers(&call);
    call_prepare(&call, headers);
    curl_multi_add_handle(client->multi, client->easy);
    bool is_whole = (client->tls == NULL || call_encrypt(&call)) && call_run(&call);
    reply->status = call_status(&call);
    long sent_bytes = 0;
    curl_easy_getinfo(client->easy, CURLINFO_REQUEST_SIZE, &sent_bytes);
    reply->was_sent = sent_bytes > 0;
    curl_multi_remove_handle(client->multi, client->easy);
    curl_easy_reset(client->easy);
    curl_slist_free_all(headers);

    /* A refusal may come, and the connection close, while the body is still being sent. */
    return reply->status >= 300 ? call_explain_refusal(&call) : is_whole;
}

void client_reply_fini(struct client_reply *reply)
{
    buffer_fini(&reply->body);
}

const char *client_header(const struct client *client, const char *name)
{
    size_t length = strlen(name);
    for (size_t at = 0; at < client->headers.length; at += strlen(client->headers.data + at) + 1) {
        const char *line = client->headers.data + at;
        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " ");
    }
    return NULL;
}

const atomic_bool *client_cancelled(const struct client *client)
{
    return client->cancelled;
}
