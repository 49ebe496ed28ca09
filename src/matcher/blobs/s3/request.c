#include "matcher/blobs/s3/request.h"

#include <curl/curl.h>
#include <libxml/parser.h>
#include <openssl/sha.h>
#include <poll.h>
#include <pthread.h>
#include <sodium/randombytes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "matcher/blobs/s3/xml.h"
#include "net/curl_socket.h"

enum {
    /* The pauses double, and add up to at most 3.1 s. */
    MAX_ATTEMPTS = 6,
    FIRST_PAUSE_MS = 100,
    /* No attempt is begun once so many have timed out. */
    MAX_TIMEOUTS = 2,
    CONNECT_TIMEOUT_MS = 5 * SECOND_MS,
    STALL_TIMEOUT_MS = 20 * SECOND_MS,
    XML_MAX_BYTES = 8 * MIB,
    MAX_IDLE_HANDLES = 16,
};

struct s3 {
    struct arena arena;
    struct s3_location location;
    const char *key_id;
    const char *secret_key;
    const char *token_header; /* or NULL */
    const char *signing;
    const char *certificates_path; /* or NULL */
    atomic_bool is_interrupted;
    atomic_bool is_away;

    /* Each keeps its connection open. */
    pthread_mutex_t mutex;
    CURL *idle[MAX_IDLE_HANDLES];
    size_t idle_count;
};

struct attempt {
    struct s3 *s3;
    const struct s3_request *request;
    struct s3_reply *reply;
    CURL *easy;
    char detail[CURL_ERROR_SIZE];
    curl_off_t moved_bytes;
    int64_t moved_at_ms;
    bool has_stalled;
};

static bool read_keys(struct s3 *s3, struct error *err)
{
    const char *token = getenv("AWS_SESSION_TOKEN") ?: "";
    s3->key_id = arena_string(&s3->arena, getenv("AWS_ACCESS_KEY_ID") ?: "");
    s3->secret_key = arena_string(&s3->arena, getenv("AWS_SECRET_ACCESS_KEY") ?: "");
    if (s3->key_id[0] == '\0' || s3->secret_key[0] == '\0')
        return error_set(err, "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to be set");
    if (text_has_control(s3->key_id) || text_has_control(s3->secret_key) || text_has_control(token))
        return error_set(err, "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or AWS_SESSION_TOKEN holds "
                              "a line break or another control character");
    if (token[0] != '\0')
        s3->token_header = arena_format(&s3->arena, "x-amz-security-token: %s", token);
    return true;
}

struct s3 *s3_new(const char *location, struct error *err)
{
    struct s3 *s3 = memory_new(sizeof(*s3));
    pthread_mutex_init(&s3->mutex, NULL);
    if (!s3_location_parse(&s3->location, location, &s3->arena, err) || !read_keys(s3, err)) {
        s3_free(s3);
        return NULL;
    }
    s3->signing = arena_format(&s3->arena, "aws:amz:%s:s3", s3->location.region);
    s3->certificates_path =
        arena_string(&s3->arena, getenv("AWS_CA_BUNDLE") ?: getenv("SSL_CERT_FILE"));
    curl_global_init(CURL_GLOBAL_DEFAULT);
    xmlInitParser();
    return s3;
}

void s3_free(struct s3 *s3)
{
    if (s3 == NULL)
        return;
    while (s3->idle_count > 0)
        curl_easy_cleanup(s3->idle[--s3->idle_count]);
    arena_fini(&s3->arena);
    free(s3);
}

const struct s3_location *s3_location_of(const struct s3 *s3)
{
    return &s3->location;
}

bool s3_is_away(const struct s3 *s3)
{
    return s3->is_away;
}

void s3_interrupt(struct s3 *s3)
{
    s3->is_interrupted = true;
}

void s3_reply_fini(struct s3_reply *reply)
{
    buffer_fini(&reply->body);
    *reply = (struct s3_reply){0};
}

static CURL *handle_borrow(struct s3 *s3)
{
    pthread_mutex_lock(&s3->mutex);
    CURL *easy = s3->idle_count > 0 ? s3->idle[--s3->idle_count] : curl_easy_init();
    pthread_mutex_unlock(&s3->mutex);
    if (easy == NULL)
        abort();
    return easy;
}

static void handle_return(struct s3 *s3, CURL *easy)
{
    curl_easy_reset(easy);
    pthread_mutex_lock(&s3->mutex);
    if (s3->idle_count < MAX_IDLE_HANDLES)
        s3->idle[s3->idle_count++] = take_pointer(&easy);
    pthread_mutex_unlock(&s3->mutex);
    curl_easy_cleanup(easy);
}

static size_t on_data(char *bytes, size_t item_bytes, size_t count, void *context)
{
    const struct attempt *attempt = context;
    size_t length = item_bytes * count;
    if (attempt->reply->body.length + length >
        MAX(attempt->request->max_reply_bytes, XML_MAX_BYTES))
        return CURL_WRITEFUNC_ERROR;
    buffer_append(&attempt->reply->body, bytes, length);
    return length;
}

/* libcurl's own lowest speed is a byte a second. While S3 joins the parts of an upload, which can
 * take minutes, it sends a blank only now and then. */
static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    struct attempt *attempt = context;
    int64_t now_ms = clock_monotonic_ms();
    if (received + sent != attempt->moved_bytes) {
        attempt->moved_bytes = received + sent;
        attempt->moved_at_ms = now_ms;
    }
    attempt->has_stalled = now_ms - attempt->moved_at_ms >= STALL_TIMEOUT_MS;
    return attempt->has_stalled || attempt->s3->is_interrupted;
}

/* The body's hash is signed, so S3 refuses one that was damaged on the way. */
static struct curl_slist *make_headers(const struct s3 *s3, const struct s3_request *request)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char digest_text[2 * sizeof(digest) + 1];
    SHA256((const unsigned char *)(request->body ?: ""), request->body_length, digest);
    hex_encode(digest_text, digest, sizeof(digest));
    auto_free char *hash_header = string_format("x-amz-content-sha256: %s", digest_text);

    struct curl_slist *headers = curl_slist_append(NULL, hash_header);
    if (request->body != NULL)
        headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
    return s3->token_header == NULL ? headers : curl_slist_append(headers, s3->token_header);
}

static void attempt_prepare(struct attempt *attempt, const struct curl_slist *headers)
{
    const struct s3 *s3 = attempt->s3;
    const struct s3_request *request = attempt->request;
    CURL *easy = attempt->easy;
    auto_buffer struct buffer url = {0};
    if (request->name == NULL)
        buffer_format(&url, "%s/", s3->location.bucket_url);
    else
        buffer_format(&url, "%s%s", s3->location.url, request->name);
    if (request->query != NULL)
        buffer_format(&url, "?%s", request->query);

    curl_easy_setopt(easy, CURLOPT_URL, url.data);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_RANGE, request->range);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    if (request->body != NULL) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    }
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, s3->signing);
    curl_easy_setopt(easy, CURLOPT_USERNAME, s3->key_id);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, s3->secret_key);
    if (s3->certificates_path != NULL)
        curl_easy_setopt(easy, CURLOPT_CAINFO, s3->certificates_path);

    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, attempt->detail);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_curl_socket);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, attempt);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, attempt);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
}

static const char *attempt_header(const struct attempt *attempt, const char *name)
{
    struct curl_header *header;
    return curl_easy_header(attempt->easy, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : "";
}

static const char *advice_for(const char *code)
{
    static const char *const advice[][2] = {
        {"InvalidAccessKeyId", "; check AWS_ACCESS_KEY_ID"},
        {"SignatureDoesNotMatch", "; check AWS_SECRET_ACCESS_KEY"},
        {"ExpiredToken",
         "; AWS_SESSION_TOKEN is read only at the start, so restart with a new one"},
        {"AccessDenied", "; the key must be able to list, get, put and delete there"},
        {"NoSuchBucket", "; make the bucket first"},
        {"PermanentRedirect", "; check the region"},
        {"AuthorizationHeaderMalformed", "; check the region"},
        {"RequestTimeTooSkewed", "; check this machine's clock"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(advice); i++) {
        if (text_equal(code, advice[i][0]))
            return advice[i][1];
    }
    return "";
}

/* Though their status says that the request is at fault: it met another for the same object, or it
 * was cut off or damaged on the way. */
static const char *const passing_codes[] = {"OperationAborted", "RequestTimeout", "IncompleteBody",
                                            "BadDigest", "XAmzContentSHA256Mismatch"};

enum verdict {
    VERDICT_DONE,
    VERDICT_REFUSED,
    VERDICT_TRY_AGAIN,
};

static enum verdict attempt_judge(const struct attempt *attempt, struct error *err)
{
    struct s3_reply *reply = attempt->reply;
    curl_easy_getinfo(attempt->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    text_copy(reply->etag, sizeof(reply->etag), attempt_header(attempt, "ETag"));
    time_t date = curl_getdate(attempt_header(attempt, "Date"), NULL);
    reply->date_ms = date < 0 ? clock_wall_ms() : (int64_t)date * SECOND_MS;

    /* The reply to a POST begins before its outcome is known. */
    bool is_good = reply->status / 100 == 2;
    auto_xml xmlNode *root =
        is_good && !text_equal(attempt->request->method, "POST") ? NULL : xml_parse(&reply->body);
    if (is_good && !xml_is(root, "Error"))
        return VERDICT_DONE;

    text_copy(reply->code, sizeof(reply->code), xml_text(root, "Code"));
    error_write(err, "S3 answered %ld %s (%.200s)%s", reply->status, reply->code,
                root == NULL ? "with no S3 error; check the endpoint" : xml_text(root, "Message"),
                advice_for(reply->code));
    bool may_pass = is_good || reply->status >= 500 || reply->status == 408 ||
                    reply->status == 429 ||
                    text_index(passing_codes, ARRAY_LENGTH(passing_codes), reply->code) >= 0;
    return may_pass ? VERDICT_TRY_AGAIN : VERDICT_REFUSED;
}

bool s3_call(struct s3 *s3, const struct s3_request *request, struct s3_reply *reply,
             struct error *err)
{
    struct attempt attempt = {s3, request, reply, handle_borrow(s3)};
    struct curl_slist *headers = make_headers(s3, request);
    attempt_prepare(&attempt, headers);

    enum verdict verdict = VERDICT_TRY_AGAIN;
    for (unsigned count = 1, timeouts = 0;; count++) {
        s3_reply_fini(reply);
        attempt.moved_at_ms = clock_monotonic_ms();
        attempt.has_stalled = false;
        CURLcode result = curl_easy_perform(attempt.easy);
        if (result == CURLE_OK)
            verdict = attempt_judge(&attempt, err);
        else if (attempt.has_stalled)
            error_write(err, "S3 did not answer for %s", duration_text(STALL_TIMEOUT_MS).text);
        else
            error_write(err, "S3 did not answer: %s",
                        attempt.detail[0] != '\0' ? attempt.detail : curl_easy_strerror(result));
        timeouts += result == CURLE_OPERATION_TIMEDOUT || attempt.has_stalled;
        if (verdict != VERDICT_TRY_AGAIN || count == MAX_ATTEMPTS || timeouts == MAX_TIMEOUTS ||
            s3->is_interrupted)
            break;
        uint32_t half_pause_ms = (uint32_t)FIRST_PAUSE_MS << count >> 2;
        poll(NULL, 0, (int)(half_pause_ms + randombytes_uniform(half_pause_ms)));
    }
    handle_return(s3, attempt.easy);
    curl_slist_free_all(headers);

    s3->is_away = verdict == VERDICT_TRY_AGAIN;
    if (verdict == VERDICT_DONE)
        return true;
    error_write_context(err, "%s %s%s", request->name == NULL ? "list" : request->method,
                        s3->location.url, request->name ?: "");
    err->number = text_equal(reply->code, "NoSuchKey") ? ENOENT : EIO;
    return false;
}
