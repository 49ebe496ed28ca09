#include "cluster/server.h"

#include "base/log.h"
#include "base/text.h"
#include "model/folder/server_log.h"
#include "model/message.h"

struct server *server_new(const struct id *id, const struct wanted *wanted,
                          const struct start_file *start)
{
    struct server *server = memory_new(sizeof(*server));
    struct arena *arena = &server->report_arena;
    server->id = *id;
    server->report = (struct observed){.server = *id, .app = "", .profile = "", .host = ""};
    if (wanted != NULL) {
        server->own_grace_ms = wanted->launch->stop.grace_ms;
        server->report.app = arena_string(arena, wanted->app);
        server->report.release = wanted->release;
        server->report.profile = arena_string(arena, wanted->profile);
    }
    if (start != NULL) {
        server->token = start->token;
        server->report.host = arena_string(arena, start->public_host);
        server->report.ports = ports_copy(arena, start->ports);
    }
    return server;
}

void server_free(struct server *server)
{
    server_attach_keeper(server, NULL);
    arena_fini(&server->report_arena);
    arena_fini(&server->farewell_arena);
    buffer_fini(&server->wanted_message);
    free(server);
}

static void send_wanted(const struct server *server)
{
    if (server->keeper != NULL && server->wanted_message.length > 0)
        link_send(server->keeper, server->wanted_message.data, server->wanted_message.length);
}

void server_relay_wanted(struct server *server, const char *text, size_t length)
{
    buffer_truncate(&server->wanted_message, 0);
    buffer_append(&server->wanted_message, text, length);
    send_wanted(server);
}

void server_ask_to_stop(struct server *server, int64_t grace_ms)
{
    /* Nothing follows a stop, and a matcher with another store cannot know which revision the
     * keeper has reached. */
    struct message message = {
        .type = MESSAGE_WANTED,
        .wanted = {.server = server->id, .revision = JSON_MAX_INT, .state = WANTED_STOPPED},
    };
    message.wanted.grace_ms = grace_ms;
    server->is_stop_wanted = true;
    server->stop_grace_ms = grace_ms ?: server->own_grace_ms;
    buffer_truncate(&server->wanted_message, 0);
    message_write(&server->wanted_message, &message);
    send_wanted(server);
}

void server_attach_keeper(struct server *server, struct link *link)
{
    if (server->keeper != NULL)
        link_close(server->keeper);
    server->keeper = link;
    send_wanted(server);
}

static void write_without_revision(struct buffer *out, struct observed observed)
{
    observed.revision = 0;
    observed_write(out, NULL, &observed);
}

/* Compared as they are sent, so that no field, old or new, can be overlooked. */
static bool has_news(const struct observed *before, const struct observed *after)
{
    auto_buffer struct buffer before_text = {0};
    auto_buffer struct buffer after_text = {0};
    write_without_revision(&before_text, *before);
    write_without_revision(&after_text, *after);
    return !text_equal(before_text.data, after_text.data);
}

static void move_arena(struct arena *to, struct arena *from)
{
    arena_fini(to);
    *to = *from;
    *from = (struct arena){0};
}

bool server_hear_keeper_take(struct server *server, const struct observed *observed,
                             struct arena *arena)
{
    if (observed->state == OBSERVED_GONE) {
        server->farewell = *observed;
        move_arena(&server->farewell_arena, arena);
        return false;
    }
    bool is_news = has_news(&server->report, observed);
    server->report = *observed;
    move_arena(&server->report_arena, arena);
    return is_news;
}

static void write_ending(struct server *server, int folder_fd, const struct ending *ending)
{
    auto_buffer struct buffer tail = {0};
    server_log_tail(&tail, folder_fd, LOG_TAIL_MAX_BYTES);
    server->report.state = OBSERVED_GONE;
    server->report.end = ending_copy(&server->report_arena, ending);
    server->report.log_tail = arena_string(&server->report_arena, tail.data);
}

void server_end(struct server *server, int folder_fd, const struct ending *ending)
{
    server_attach_keeper(server, NULL);
    buffer_fini(&server->wanted_message);

    struct error err;
    struct observed filed;
    if (exit_file_read(&filed, &server->report_arena, folder_fd, &err) &&
        id_equal(&filed.server, &server->id)) {
        server->report = filed;
        arena_fini(&server->farewell_arena);
        return;
    }
    if (server->farewell.state == OBSERVED_GONE) {
        server->report = server->farewell;
        move_arena(&server->report_arena, &server->farewell_arena);
    } else {
        write_ending(server, folder_fd, ending);
        if (ending->reason != END_REQUESTED)
            log_warning("server %s: %s", server->id.text, ending->message);
    }
    if (folder_fd >= 0 && !exit_file_write(folder_fd, &server->report, &err))
        log_warning("the ending of server %s is kept only in memory: %s", server->id.text,
                    err.message);
}
