#include "keeper/uplink.h"

#include <fcntl.h>

#include "base/file.h"
#include "model/message.h"
#include "net/dialer.h"

enum {
    REDIAL_MAX_PAUSE_MS = 500,
    /* A burst of changes goes in one record, and the larger that is, the less often. */
    SOON_MS = 3,
    REPORTED_BYTES_PER_MS = 2048,
    SOON_MAX_MS = 1000,
};

static bool send_observed(struct uplink *uplink)
{
    uv_timer_stop(&uplink->soon_timer);
    auto_arena struct arena arena = {0};
    struct message message = {
        .type = MESSAGE_OBSERVED,
        .observed = uplink->owner.observe(&arena, uplink->owner.context),
    };
    message.observed.revision = ++uplink->revision;
    auto_buffer struct buffer text = {0};
    message_write(&text, &message);
    uplink->record_bytes = text.length;
    return dialer_send(uplink->dialer, text.data, text.length);
}

static void hang_up(struct uplink *uplink)
{
    dialer_close(take_pointer(&uplink->dialer));
    uv_close((uv_handle_t *)&uplink->soon_timer, NULL);
}

static void on_open(void *context)
{
    struct uplink *uplink = context;
    if (send_observed(uplink) && uplink->closes_once_sent)
        hang_up(uplink);
}

static void on_message(const char *text, size_t length, void *context)
{
    struct uplink *uplink = context;
    auto_arena struct arena arena = {0};
    struct message message;
    struct error ignored;
    if (message_read(&message, &arena, text, length, &ignored) && message.type == MESSAGE_WANTED &&
        id_equal(&message.wanted.server, &uplink->server))
        uplink->owner.on_wanted(&message.wanted, &arena, uplink->owner.context);
}

static void on_down(int status, const struct error *why, void *context)
{
    /* The game goes on, whatever the cause, and the dialer tries again. */
}

bool uplink_open(struct uplink *uplink, uv_loop_t *loop, const struct start_file *start,
                 struct uplink_owner owner, struct error *err)
{
    *uplink = (struct uplink){
        .socket_dir_fd = open(start->socket_dir, O_PATH | O_DIRECTORY | O_CLOEXEC),
        .owner = owner,
        .server = start->wanted.server,
    };
    if (uplink->socket_dir_fd < 0)
        return error_errno(err, "open %s", start->socket_dir);
    uv_timer_init(loop, &uplink->soon_timer);
    uplink->soon_timer.data = uplink;

    struct dialer_options options = {
        .socket_dir_fd = uplink->socket_dir_fd,
        .socket_name = KEEPER_SOCKET_NAME,
        .path = LINK_PATH,
        .token = start->token.text,
        .max_pause_ms = REDIAL_MAX_PAUSE_MS,
        .on_open = on_open,
        .on_message = on_message,
        .on_down = on_down,
        .context = uplink,
    };
    uplink->dialer = dialer_new_without_names(loop, &options);
    return true;
}

void uplink_report(struct uplink *uplink)
{
    send_observed(uplink);
}

static void on_soon(uv_timer_t *timer)
{
    send_observed(timer->data);
}

void uplink_report_soon(struct uplink *uplink)
{
    size_t pause_ms = MIN(SOON_MS + uplink->record_bytes / REPORTED_BYTES_PER_MS, SOON_MAX_MS);
    if (!uv_is_active((uv_handle_t *)&uplink->soon_timer))
        uv_timer_start(&uplink->soon_timer, on_soon, pause_ms, 0);
}

void uplink_close(struct uplink *uplink, bool must_send)
{
    uplink->closes_once_sent = true;
    if (send_observed(uplink) || !must_send)
        hang_up(uplink);
}

void uplink_fini(struct uplink *uplink)
{
    fd_close(&uplink->socket_dir_fd);
}
