#include "cluster/saves/receiving.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"

struct receipt {
    struct list_node node;
    struct saved_run *run;
    struct http_request *request;
    struct parcel_label label;
    int64_t wait_ms;
    char *path;
    int fd;
};

static void receipt_free(struct receipt *receipt)
{
    list_remove(&receipt->node);
    if (receipt->path != NULL)
        unlink(receipt->path);
    fd_close(&receipt->fd);
    free(receipt->path);
    free(receipt);
}

/* A server that went meanwhile has left it to the last of these to close the run. */
static void finish(struct receipt *receipt)
{
    struct saved_run *run = receipt->run;
    receipt_free(receipt);
    if (run->has_lost_server && run->receipts.count == 0)
        run_close(run, NULL);
    run_advance(run);
}

static void fail_to_write(struct receipt *receipt)
{
    http_reply_error(receipt->request, 507, "disk_full", "the cluster cannot write the save: %s",
                     strerror(errno));
    finish(receipt);
}

static void on_data(struct http_request *request, const char *bytes, size_t length, void *context)
{
    struct receipt *receipt = context;
    if (!fd_write_all(receipt->fd, bytes, length))
        fail_to_write(receipt);
}

static void on_end(struct http_request *request, enum http_body_result result, void *context)
{
    struct receipt *receipt = context;
    struct saved_run *run = receipt->run;
    if (result == HTTP_BODY_TOO_LARGE) {
        http_reply_error(request, 413, "save_too_large", "the save is larger than its limit of %s",
                         size_text(run->facts.max_bytes).text);
    } else if (result == HTTP_BODY_BROKEN) {
        http_abort(request);
    } else if (run->is_closed) {
        http_reply_error(request, 409, "run_closed", "the run was closed while the save arrived");
    } else {
        struct parcel *parcel = run_add_parcel(run, receipt->label);
        parcel->source = take_pointer(&receipt->path);
        parcel_await(parcel, request, receipt->wait_ms);
    }
    finish(receipt);
}

void receiving_begin(struct saved_run *run, struct http_request *request,
                     const struct parcel_label *label, int64_t wait_ms)
{
    struct receipt *receipt = memory_new(sizeof(*receipt));
    *receipt = (struct receipt){
        .run = run,
        .request = request,
        .label = *label,
        .wait_ms = wait_ms,
        .path = ledger_scratch_path(run->outbox->path),
    };
    list_append(&run->receipts, &receipt->node);
    receipt->fd = open(receipt->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (receipt->fd < 0)
        fail_to_write(receipt);
    else
        http_stream_body(
            request, &(struct http_body_reader){run->facts.max_bytes, on_data, on_end, receipt});
}

void receiving_abort_all(struct saved_run *run)
{
    list_each (struct receipt, receipt, &run->receipts, node) {
        http_abort(receipt->request);
        receipt_free(receipt);
    }
}
