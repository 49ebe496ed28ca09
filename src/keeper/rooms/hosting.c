#include "keeper/rooms/hosting.h"

#include "keeper/rooms/rooms_file.h"

enum {
    FILING_RETRY_MS = 500,
};

void hosting_init(struct hosting *hosting, uv_loop_t *loop, const struct start_file *start,
                  struct console *console, void (*on_change)(void *context), void *context)
{
    *hosting = (struct hosting){
        /* From 1, so that a game's first watch, with after=0, is answered at once. */
        .rooms = {.launch = start->wanted.launch, .revision = 1},
        .admission = {.app = start->wanted.app, .rooms = &hosting->rooms},
        .wanted_revision = start->wanted.revision,
        .console = console,
        .on_change = on_change,
        .context = context,
    };
    uv_timer_init(loop, &hosting->timer);
    hosting->timer.data = hosting;
    rooms_follow(&hosting->rooms, &start->wanted, clock_now());
}

static bool file_rooms(struct hosting *hosting, struct error *err)
{
    if (!rooms_file_write(hosting->folder_fd, &hosting->rooms, err))
        return false;
    hosting->filed_revision = hosting->rooms.revision;
    rooms_mark_filed(&hosting->rooms);
    return true;
}

bool hosting_open(struct hosting *hosting, int folder_fd, struct error *err)
{
    hosting->folder_fd = folder_fd;
    return file_rooms(hosting, err);
}

bool hosting_follow(struct hosting *hosting, const struct wanted *wanted, struct arena *arena)
{
    if (wanted->revision <= hosting->wanted_revision)
        return false;
    rooms_follow(&hosting->rooms, wanted, clock_now());
    hosting->wanted_revision = wanted->revision;
    arena_fini(&hosting->wanted_arena);
    hosting->wanted_arena = *arena;
    *arena = (struct arena){0};
    hosting_publish(hosting);
    return true;
}

static bool update_file(struct hosting *hosting)
{
    struct error err;
    bool is_current =
        hosting->filed_revision == hosting->rooms.revision || file_rooms(hosting, &err);
    if (!is_current && !hosting->has_filing_failed)
        console_note(hosting->console, "%s; trying until it works", err.message);
    hosting->has_filing_failed = !is_current;
    return is_current;
}

static void on_timer(uv_timer_t *timer)
{
    hosting_publish(timer->data);
}

void hosting_publish(struct hosting *hosting)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t due_ms = rooms_expire(&hosting->rooms, now_ms);
    if (!update_file(hosting))
        due_ms = MIN(due_ms, now_ms + FILING_RETRY_MS);

    if (due_ms == NEVER)
        uv_timer_stop(&hosting->timer);
    else
        uv_timer_start(&hosting->timer, on_timer, (uint64_t)(due_ms - now_ms), 0);
    hosting->on_change(hosting->context);
}

void hosting_close(struct hosting *hosting)
{
    uv_close((uv_handle_t *)&hosting->timer, NULL);
}

void hosting_fini(struct hosting *hosting)
{
    admission_fini(&hosting->admission);
    rooms_fini(&hosting->rooms);
    arena_fini(&hosting->wanted_arena);
}
