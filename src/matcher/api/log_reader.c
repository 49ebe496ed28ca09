/* A log is with its cluster until the server has gone, and in the archive after that; a reader may
 * be in the middle of it when it moves. Each piece is asked for only once the one before has left,
 * so a slow reader costs one piece of memory, and a loud game cannot flood its cluster's link.
 */
#include "matcher/api/log_reader.h"

#include "base/units.h"
#include "matcher/api/log_archive.h"
#include "matcher/api/log_tail.h"
#include "matcher/api/revocation.h"
#include "matcher/core/cluster.h"
#include "matcher/core/server.h"

enum {
    FOLLOW_WAIT_MS = 20 * SECOND_MS,
    /* How often a follower looks whether a silent cluster is back. */
    SILENT_RETRY_MS = 250,
    /* Nobody reads faster, and a game that floods its log would fill the loops that carry it. */
    FOLLOW_MAX_BYTES_PER_S = 4 * MIB,
};

struct reader {
    struct call *call;
    struct log_request request;
    struct id server;
    const char *cluster;

    uint64_t offset;
    uint64_t news_offset; /* where the log ended when the reader came */
    uint64_t stop_offset; /* the same without follow; with it, the end of a complete log */
    int64_t pause_ms;     /* after the piece that is being sent */
    bool has_begun;       /* the reply's head is sent */
    bool cluster_lacks_it;
    bool seeks_tail; /* it holds lines back until it has come to `news_offset` */
    struct buffer tail;

    struct log_call log_call;

    bool is_busy; /* with a thread or a commit, which a hang-up cannot call off */
    uv_work_t work;
    struct log_piece piece;
    struct buffer text;
    bool is_read;
    struct error err;
};

static void read_next(struct reader *reader);
static void read_next_after(struct reader *reader, int64_t pause_ms);

static void begin(struct reader *reader)
{
    if (reader->has_begun)
        return;
    reader->has_begun = true;
    revocation_may_end(reader->call);
    http_add_header(reader->call->request, "X-Content-Type-Options", "nosniff");
    http_reply_begin(reader->call->request, 200, reader->request.content_type);
}

static void finish(struct reader *reader)
{
    begin(reader);
    http_reply_end(reader->call->request);
    call_free(reader->call);
}

static void cut_short(struct reader *reader)
{
    log_call_cancel(&reader->log_call);
    http_abort(reader->call->request);
    call_free(reader->call);
}

static void fail_storage(struct reader *reader, const struct error *err)
{
    if (reader->has_begun)
        cut_short(reader);
    else
        call_fail_storage(reader->call, err);
}

static void on_hangup(struct http_request *request, void *context)
{
    struct reader *reader = context;
    if (!reader->is_busy)
        cut_short(reader);
}

static void on_sent(struct http_request *request, void *context)
{
    struct reader *reader = context;
    if (reader->pause_ms == 0)
        read_next(reader);
    else
        read_next_after(reader, reader->pause_ms);
}

static void note_gap(struct reader *reader, const struct log_piece *piece)
{
    int time_length = (int)MIN(piece->length, sizeof(struct timestamp) - 1);
    auto_free char *line =
        string_format("%.*s [lodge] %s of older lines were dropped here\n", time_length,
                      piece->text, size_text(piece->offset - reader->offset).text);
    http_reply_write(reader->call->request, line, strlen(line), NULL, NULL);
}

static void add_to_tail(struct reader *reader, const struct log_piece *piece)
{
    log_tail_add(&reader->tail, piece->text, piece->length, reader->request.tail_lines);
    reader->offset = piece->offset + piece->length;
    reader->seeks_tail = piece->length > 0 && reader->offset < reader->news_offset;
    if (reader->seeks_tail || reader->tail.length == 0)
        read_next(reader);
    else
        http_reply_write(reader->call->request, reader->tail.data, reader->tail.length, on_sent,
                         reader);
}

static void pass_on(struct reader *reader, const struct log_piece *piece)
{
    if (!reader->has_begun && !reader->request.follows)
        reader->stop_offset = piece->end_offset;
    reader->news_offset = MIN(reader->news_offset, piece->end_offset);
    if (piece->is_complete)
        reader->stop_offset = MIN(reader->stop_offset, piece->end_offset);
    begin(reader);

    if (reader->seeks_tail) {
        add_to_tail(reader, piece);
        return;
    }
    if (piece->length == 0) {
        if (piece->is_complete || !reader->request.follows)
            finish(reader);
        else
            read_next(reader);
        return;
    }
    if (piece->offset > reader->offset)
        note_gap(reader, piece);
    reader->offset = piece->offset + piece->length;
    bool is_paced =
        reader->request.follows && !piece->is_complete && piece->offset >= reader->news_offset;
    reader->pause_ms = is_paced ? (int64_t)piece->length * SECOND_MS / FOLLOW_MAX_BYTES_PER_S : 0;
    http_reply_write(reader->call->request, piece->text, piece->length, on_sent, reader);
}

static struct reader *reader_of(const struct watch *watch)
{
    return container_of(watch, struct call, watch)->state;
}

static bool has_server_or_ended(const struct watch *watch, const void *row)
{
    return ((const struct room_row *)row)->state != ROOM_PENDING;
}

static void on_room_placed(struct watch *watch, const void *row)
{
    const struct room_row *room = row;
    struct reader *reader = reader_of(watch);
    reader->server = room->server;
    reader->cluster = arena_string(&reader->call->arena, room->cluster);
    read_next(reader);
}

static void on_retry(struct watch *watch)
{
    read_next(reader_of(watch));
}

static void on_watch_failed(struct watch *watch, const struct error *why)
{
    fail_storage(reader_of(watch), why);
}

static const struct watch_type watch_type = {has_server_or_ended, on_room_placed, on_retry,
                                             on_watch_failed};

static void read_next_after(struct reader *reader, int64_t pause_ms)
{
    struct call *call = reader->call;
    watch_start(call->api->watches, &call->watch, &watch_type, ROW_ROOM, 0, pause_ms);
}

static void wait_for_cluster(struct reader *reader)
{
    struct call *call = reader->call;
    const struct core *core = call_core(call);
    const struct cluster *cluster = core == NULL ? NULL : cluster_find(core, reader->cluster);

    if (core != NULL && cluster == NULL) {
        finish(reader);
    } else if (reader->request.follows && cluster != NULL && cluster->row.lost_at_ms == 0) {
        begin(reader);
        read_next_after(reader, SILENT_RETRY_MS);
    } else if (reader->has_begun) {
        cut_short(reader);
    } else {
        call_fail(call, 503, "no_cluster", "the log is on cluster %s, which is not connected",
                  reader->cluster);
    }
}

static void ask_archive(struct reader *reader);

static void on_piece(struct log_call *log_call, const struct log_piece *piece)
{
    struct reader *reader = container_of(log_call, struct reader, log_call);
    if (piece == NULL) {
        wait_for_cluster(reader);
    } else if (piece->is_missing) {
        reader->cluster_lacks_it = true;
        ask_archive(reader);
    } else {
        pass_on(reader, piece);
    }
}

static void ask_cluster(struct reader *reader)
{
    const struct core *core = call_core(reader->call);
    const struct cluster *cluster = core == NULL ? NULL : cluster_find(core, reader->cluster);
    struct log_read read = {
        .server = reader->server,
        .offset = reader->offset,
        .wait_ms = reader->request.follows && reader->has_begun ? FOLLOW_WAIT_MS : 0,
    };
    reader->log_call.on_piece = on_piece;
    if (cluster == NULL ||
        !links_read_log(reader->call->api->parts.links, cluster->link, read, &reader->log_call))
        wait_for_cluster(reader);
}

static void read_archive(uv_work_t *work)
{
    struct reader *reader = work->data;
    reader->is_read = log_archive_read(reader->call->api->parts.blobs, &reader->server,
                                       reader->offset, &reader->piece, &reader->text, &reader->err);
}

static void on_archive_read(uv_work_t *work, int status)
{
    struct reader *reader = work->data;
    /* The piece points into it, and the reader may be freed while that is passed on. */
    char *text = buffer_take(&reader->text);
    reader->is_busy = false;

    if (http_has_hung_up(reader->call->request))
        cut_short(reader);
    else if (!reader->is_read)
        fail_storage(reader, &reader->err);
    else if (!reader->piece.is_missing)
        pass_on(reader, &reader->piece);
    else if (reader->cluster_lacks_it)
        finish(reader); /* nothing was ever logged */
    else
        ask_cluster(reader);
    free(text);
}

static void ask_archive(struct reader *reader)
{
    reader->is_busy = true;
    reader->work.data = reader;
    uv_queue_work(reader->call->api->parts.loop, &reader->work, read_archive, on_archive_read);
}

static void read_next(struct reader *reader)
{
    const struct core *core = call_core(reader->call);
    if (reader->cluster == NULL || reader->offset >= reader->stop_offset)
        finish(reader);
    else if (core != NULL && server_find(core, &reader->server) != NULL)
        ask_cluster(reader);
    else
        ask_archive(reader);
}

static void on_released(struct hold *hold, const struct error *err)
{
    struct reader *reader = container_of(hold, struct call, hold)->state;
    reader->is_busy = false;
    if (err != NULL)
        fail_storage(reader, err);
    else if (http_has_hung_up(reader->call->request))
        cut_short(reader);
    else
        read_next(reader);
}

static void free_tail(struct call *call)
{
    struct reader *reader = call->state;
    buffer_fini(&reader->tail);
}

void call_stream_log(struct call *call, const struct log_request *request,
                     const struct log_source *source)
{
    struct reader *reader = arena_new(&call->arena, sizeof(*reader));
    *reader = (struct reader){
        .call = call,
        .request = *request,
        .server = source->server,
        .cluster = arena_string(&call->arena, source->cluster),
        .stop_offset = UINT64_MAX,
        .seeks_tail = request->has_tail,
        .news_offset = UINT64_MAX,
    };
    call->state = reader;
    call->on_free = free_tail;
    if (http_has_hung_up(call->request)) {
        cut_short(reader);
        return;
    }
    http_on_hangup(call->request, on_hangup, reader);

    if (source->awaited_room != 0) {
        begin(reader);
        watch_start(call->api->watches, &call->watch, &watch_type, ROW_ROOM, source->awaited_room,
                    NEVER);
    } else if (source->record != NULL) {
        reader->is_busy = true;
        call->hold.on_release = on_released;
        driver_hold(call->api->parts.driver, &call->hold, source->record->batch);
    } else {
        read_next(reader);
    }
}
