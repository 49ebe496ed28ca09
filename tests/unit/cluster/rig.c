#include "unit/cluster/rig.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/client.h"

enum {
    TICK_MS = 5,
    PATIENCE_MS = MINUTE_MS,
    LOG_MAX_BYTES = 1024 * 1024,
    FIRST_PORT = 9600,
    LAST_PORT = 9699,
};

static void on_message(struct link *link, const char *text, size_t length, void *context)
{
    struct rig *rig = context;
    struct error err;
    assert_true(rig->message_count < RIG_MAX_MESSAGES);
    assert_true(
        message_read(&rig->messages[rig->message_count++], &rig->arena, text, length, &err));
}

static void on_close(struct link *link, const struct error *why, void *context)
{
    struct rig *rig = context;
    rig->link = NULL;
}

static void drop_link(struct rig *rig)
{
    if (rig->link != NULL)
        link_close(take_pointer(&rig->link));
}

static void on_log(struct http_request *request, enum http_body_result result,
                   const struct buffer *body, void *context)
{
    struct rig *rig = context;
    rig->log_put_count++;
    rig->log_text = arena_format(&rig->arena, "%s|%s", http_query(request, "offset"), body->data);
    http_reply(request, rig->log_status, NULL, NULL, 0);
}

static void on_dial(struct rig *rig, struct http_request *request)
{
    rig->dial_count++;
    drop_link(rig);
    if (rig->link_status != 0)
        http_reply_error(request, rig->link_status, "refused", "not today");
    else
        rig->link = link_accept(request, &(struct link_options){on_message, on_close, rig});
}

static void on_request(struct http_request *request, void *context)
{
    struct rig *rig = context;
    if (text_equal(http_path(request), LINK_PATH)) {
        on_dial(rig, request);
    } else if (text_ends_with(http_path(request), "/log")) {
        http_read_body(request, LOG_MAX_BYTES, on_log, rig);
    } else {
        assert_null(rig->held_fetch);
        rig->held_fetch = request;
    }
}

static void on_refused(const struct error *why, void *context)
{
    struct rig *rig = context;
    rig->refusal = *why;
}

/* Wakes the loop, for conditions that lie on the disk. */
static void on_tick(uv_timer_t *timer)
{
}

int rig_set_up(void **state)
{
    signal(SIGPIPE, SIG_IGN);
    client_global_init();
    assert_int_equal(folder_set_up(state), 0);
    struct rig *rig = memory_new(sizeof(*rig));
    *rig = (struct rig){.data = *state, .store = id_random(), .log_status = 204};
    *state = rig;
    rig->deadline_ms = clock_monotonic_ms() + PATIENCE_MS;
    uv_loop_init(&rig->loop);
    uv_timer_init(&rig->loop, &rig->tick);
    uv_timer_start(&rig->tick, on_tick, TICK_MS, TICK_MS);

    struct error err;
    rig->http = http_server_new(&rig->loop, &(struct http_options){on_request, rig});
    assert_true(http_server_listen(rig->http, "127.0.0.1:0", &err));
    const char **url = arena_array(&rig->arena, const char *, 1);
    *url = arena_format(&rig->arena, "http://127.0.0.1:%u", http_server_port(rig->http));
    rig->options = (struct cluster_options){
        .matcher_urls = url,
        .matcher_url_count = 1,
        .token = "token",
        .region = "local",
        .provider = "host",
        .data_dir = rig->data->path,
        .keeper_path = "/no/such/lodge-keeper",
        .first_port = FIRST_PORT,
        .last_port = LAST_PORT,
        .on_refused = on_refused,
        .context = rig,
    };
    return 0;
}

int rig_tear_down(void **state)
{
    auto_free struct rig *rig = *state;
    if (rig->cluster != NULL)
        cluster_close(rig->cluster);
    if (rig->held_fetch != NULL)
        http_abort(rig->held_fetch);
    drop_link(rig);
    http_server_close(rig->http);
    uv_close((uv_handle_t *)&rig->tick, NULL);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&rig->loop), 0);
    arena_fini(&rig->arena);
    *state = rig->data;
    return folder_tear_down(state);
}

void rig_turn(struct rig *rig)
{
    assert_true(clock_monotonic_ms() < rig->deadline_ms);
    uv_run(&rig->loop, UV_RUN_ONCE);
}

void rig_start_cluster(struct rig *rig)
{
    if (rig->cluster != NULL)
        cluster_close(rig->cluster);
    drop_link(rig);
    rig->read_count = rig->message_count;
    struct error err;
    rig->cluster = cluster_new(&rig->loop, &rig->options, &err);
    if (rig->cluster == NULL)
        fail_msg("%s", err.message);
}

const struct hello *rig_join(struct rig *rig)
{
    rig_start_cluster(rig);
    const struct hello *hello = &rig_expect(rig, MESSAGE_HELLO)->hello;
    rig_send(rig, &(struct message){.type = MESSAGE_WELCOME, .welcome = {rig->store}});
    return hello;
}

void rig_send(struct rig *rig, const struct message *message)
{
    auto_buffer struct buffer text = {0};
    message_write(&text, message);
    link_send(rig->link, text.data, text.length);
}

void rig_want(struct rig *rig, struct wanted wanted, enum wanted_state state)
{
    wanted.state = state;
    rig_send(rig, &(struct message){.type = MESSAGE_WANTED, .wanted = wanted});
}

const struct message *rig_expect(struct rig *rig, enum message_type type)
{
    rig_until(rig, rig->read_count < rig->message_count);
    assert_int_equal(rig->messages[rig->read_count].type, type);
    return &rig->messages[rig->read_count++];
}

int rig_make_folder(struct rig *rig, const char *parent, const char *name)
{
    struct error err;
    const char *path = arena_format(&rig->arena, "%s/%s", parent, name);
    int fd = folder_open_or_make(rig->data->fd, path, 0700, &err);
    assert_true(fd >= 0);
    return fd;
}

bool rig_has_server_folder(struct rig *rig, const struct id *server)
{
    auto_free char *path = string_format("servers/%s", server->text);
    return faccessat(rig->data->fd, path, F_OK, 0) == 0;
}
