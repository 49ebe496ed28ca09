#include "cluster/log_outbox.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "client/client.h"
#include "cluster/server_folder.h"
#include "model/folder/server_log.h"
#include "net/handle.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 30 * SECOND_MS,
    KEPT_LOG_MAX_BYTES = SERVER_LOG_SEGMENTS * SERVER_LOG_SEGMENT_BYTES,
};

struct waiting_log {
    struct list_node node;
    struct id server;
};

struct log_outbox {
    struct log_outbox_options options;
    struct worker *worker;
    uv_timer_t *timer;
    struct list waiting; /* oldest first */
    bool is_paused;
    bool is_sending;
    uint64_t pause_ms; /* 0 unless the last attempt failed */
    size_t failure_count;
};

enum upload_result {
    UPLOAD_DONE,
    UPLOAD_FAILED,
    UPLOAD_HOPELESS,
};

struct upload {
    struct job job;
    struct log_outbox *outbox;
    struct id server;
    char *folder_path;
    char *url;
    char *token;

    enum upload_result result;
    struct error err;
};

static enum upload_result put_log(struct upload *upload, const struct buffer *text, uint64_t offset,
                                  const atomic_bool *cancelled)
{
    auto_free char *path =
        string_format("/v1/servers/%s/log?offset=%" PRIu64, upload->server.text, offset);
    struct client_request request = {
        .method = "PUT",
        .path = path,
        .content_type = "text/plain; charset=utf-8",
        .body = text->data,
        .body_length = text->length,
    };
    auto_reply struct client_reply reply = {0};
    struct client *client = client_new(upload->url, upload->token, cancelled);
    bool is_sent = client_call(client, &request, &reply, &upload->err);
    client_free(client);
    if (is_sent)
        return UPLOAD_DONE;
    bool is_refused = reply.status == 400 || reply.status == 404 || reply.status == 413;
    return is_refused ? UPLOAD_HOPELESS : UPLOAD_FAILED;
}

static enum upload_result hand_in(struct upload *upload, const atomic_bool *cancelled)
{
    auto_close int folder_fd = open(upload->folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0) {
        error_write_errno(&upload->err, "open %s", upload->folder_path);
        return upload->err.number == ENOENT ? UPLOAD_DONE : UPLOAD_FAILED;
    }
    auto_buffer struct buffer text = {0};
    struct server_log_range range;
    if (!server_log_read(&text, &range, folder_fd, 0, KEPT_LOG_MAX_BYTES, &upload->err))
        return UPLOAD_FAILED;
    return text.length == 0 ? UPLOAD_DONE : put_log(upload, &text, range.offset, cancelled);
}

static void upload_run(struct job *job, const atomic_bool *cancelled)
{
    struct upload *upload = container_of(job, struct upload, job);
    upload->result = hand_in(upload, cancelled);
}

static void upload_free(struct job *job)
{
    struct upload *upload = container_of(job, struct upload, job);
    free(upload->folder_path);
    free(upload->url);
    free(upload->token);
    free(upload);
}

static void on_timer(uv_timer_t *timer);

static void send_after(struct log_outbox *outbox, uint64_t pause_ms)
{
    uv_timer_start(outbox->timer, on_timer, pause_ms, 0);
}

static void upload_done(struct job *job)
{
    struct upload *upload = container_of(job, struct upload, job);
    struct log_outbox *outbox = upload->outbox;
    outbox->is_sending = false;
    if (upload->result == UPLOAD_FAILED) {
        if (outbox->pause_ms == 0)
            log_warning("the log of server %s waits to be handed in: %s", upload->server.text,
                        upload->err.message);
        outbox->failure_count++;
        outbox->pause_ms = MIN(MAX(outbox->pause_ms * 2, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
        /* To the back, so that one log that always fails holds up no other. */
        log_outbox_add(outbox, &upload->server);
    } else {
        if (upload->result == UPLOAD_HOPELESS)
            log_warning("the matcher refused the log of server %s: %s", upload->server.text,
                        upload->err.message);
        outbox->pause_ms = 0;
        outbox->options.on_done(&upload->server, outbox->options.context);
    }
    send_after(outbox, outbox->pause_ms);
}

static const struct job_type upload_job = {upload_run, upload_done, upload_free};

static struct id take_oldest(struct log_outbox *outbox)
{
    auto_free struct waiting_log *log = list_first(&outbox->waiting, struct waiting_log, node);
    list_remove(&log->node);
    return log->server;
}

static void send_oldest(struct log_outbox *outbox)
{
    const struct cluster_options *cluster = outbox->options.cluster;
    struct upload *upload = memory_new(sizeof(*upload));
    upload->outbox = outbox;
    upload->server = take_oldest(outbox);
    upload->folder_path = server_folder_path(outbox->options.folder, &upload->server);
    upload->url =
        string_copy(cluster->matcher_urls[outbox->failure_count % cluster->matcher_url_count]);
    upload->token = string_copy(cluster->token);
    outbox->is_sending = true;
    worker_submit_take(outbox->worker, &upload->job, &upload_job);
}

static void on_timer(uv_timer_t *timer)
{
    struct log_outbox *outbox = timer->data;
    while (outbox->waiting.count > LOG_OUTBOX_MAX_WAITING) {
        struct id server = take_oldest(outbox);
        log_warning("the log of server %s is given up: more than %d wait to be handed in",
                    server.text, LOG_OUTBOX_MAX_WAITING);
        outbox->options.on_done(&server, outbox->options.context);
    }
    if (!outbox->is_paused && !outbox->is_sending && outbox->waiting.count > 0)
        send_oldest(outbox);
}

struct log_outbox *log_outbox_new(const struct log_outbox_options *options)
{
    struct log_outbox *outbox = memory_new(sizeof(*outbox));
    outbox->options = *options;
    outbox->worker = worker_new(options->loop);
    outbox->timer = timer_new(options->loop, outbox);
    outbox->is_paused = true;
    return outbox;
}

void log_outbox_add(struct log_outbox *outbox, const struct id *server)
{
    struct waiting_log *log = memory_new(sizeof(*log));
    log->server = *server;
    list_append(&outbox->waiting, &log->node);
    if (!uv_is_active((uv_handle_t *)outbox->timer))
        send_after(outbox, 0);
}

void log_outbox_set_paused(struct log_outbox *outbox, bool is_paused)
{
    outbox->is_paused = is_paused;
    outbox->pause_ms = 0;
    send_after(outbox, 0);
}

void log_outbox_close(struct log_outbox *outbox)
{
    while (outbox->waiting.count > 0)
        take_oldest(outbox);
    handle_close(outbox->timer);
    worker_close(outbox->worker);
    free(outbox);
}
