/* Invariants:
 * - observed.state only moves forward, and lists no room that the rooms file lacks.
 * - The first cause of an ending stands: a game that crashed was not "requested" by a later stop,
 *   and one that we asked to stop has not crashed.
 * - While the game is ready and quiet and the link is up, no timer is set.
 */
#include "keeper/keeper.h"

#include <malloc.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "keeper/game.h"
#include "keeper/players.h"
#include "keeper/ready/readiness.h"
#include "keeper/rooms_file.h"
#include "keeper/uplink.h"
#include "keeper/verdict.h"

enum {
    /* A game that failed to start has nothing to save, and a deploy may be waiting for the news. */
    FAILED_START_MAX_GRACE_MS = 2 * SECOND_MS,
    ROOMS_RETRY_MS = 500,
};

struct keeper {
    const struct start_file *start;
    struct arena arena;
    uv_loop_t loop;
    struct watch *signals;
    struct uplink uplink;
    struct place place;
    struct console console;
    struct game game;
    struct readiness readiness;
    struct players players;

    struct wanted wanted;
    struct arena wanted_arena;
    int64_t wanted_at_ms; /* wall clock */
    uv_timer_t rooms_retry_timer;

    struct observed observed;
    struct observed_room *rooms;
    bool was_ready;
    struct ending cause; /* set if we ended the game */
};

static void count_players_in_rooms(struct keeper *keeper)
{
    /* A log does not say which room a player is in, so each is as busy as the whole server. */
    for (size_t i = 0; i < keeper->observed.room_count; i++)
        keeper->rooms[i].players = keeper->players.count;
}

static bool hand_over_rooms(struct keeper *keeper, struct error *err)
{
    const struct wanted *wanted = &keeper->wanted;
    if (!rooms_file_write(keeper->place.rooms_fd, wanted, keeper->wanted_at_ms, err))
        return false;

    keeper->rooms = memory_resize(keeper->rooms, wanted->room_count + 1, sizeof(*keeper->rooms));
    for (size_t i = 0; i < wanted->room_count; i++)
        keeper->rooms[i].run = wanted->rooms[i].run;
    keeper->observed.rooms = keeper->rooms;
    keeper->observed.room_count = wanted->room_count;
    count_players_in_rooms(keeper);
    return true;
}

static void update_rooms(uv_timer_t *retry_timer)
{
    struct keeper *keeper = retry_timer->data;
    struct error err;
    if (hand_over_rooms(keeper, &err)) {
        uv_timer_stop(retry_timer);
        uplink_report(&keeper->uplink);
    } else if (!uv_is_active((uv_handle_t *)retry_timer)) {
        console_note(&keeper->console, "%s; trying until it works", err.message);
        uv_timer_start(retry_timer, update_rooms, ROOMS_RETRY_MS, ROOMS_RETRY_MS);
    }
}

/* False if it was stopping already. */
static bool enter_stopping(struct keeper *keeper, bool has_failed_to_start)
{
    if (keeper->observed.state >= OBSERVED_STOPPING)
        return false;
    if (has_failed_to_start)
        keeper->game.grace_ms = MIN(keeper->game.grace_ms, FAILED_START_MAX_GRACE_MS);
    readiness_cancel(&keeper->readiness);
    keeper->observed.state = OBSERVED_STOPPING;
    uplink_report(&keeper->uplink);
    return true;
}

static void stop_game(struct keeper *keeper, enum end_reason reason, const char *message)
{
    if (!enter_stopping(keeper, reason == END_START_FAILED))
        return;
    keeper->cause = (struct ending){reason, arena_string(&keeper->arena, message)};
    game_stop(&keeper->game);
}

static void on_wanted(const struct wanted *wanted, struct arena *arena, void *context)
{
    struct keeper *keeper = context;
    /* Nothing follows a stop, so no stop is out of date. */
    if (wanted->state != WANTED_RUNNING) {
        stop_game(keeper, END_REQUESTED, "the server was asked to stop");
    } else if (wanted->revision > keeper->wanted.revision) {
        arena_fini(&keeper->wanted_arena);
        keeper->wanted_arena = *arena;
        *arena = (struct arena){0};
        keeper->wanted = *wanted;
        keeper->wanted_at_ms = clock_wall_ms();
        update_rooms(&keeper->rooms_retry_timer);
    }
}

static bool on_line(const struct line *line, void *context)
{
    struct keeper *keeper = context;
    readiness_read_line(&keeper->readiness, line);
    if (!players_read_line(&keeper->players, line))
        return false;
    count_players_in_rooms(keeper);
    uplink_report_soon(&keeper->uplink);
    return true;
}

static void on_ready(void *context)
{
    struct keeper *keeper = context;
    keeper->was_ready = true;
    keeper->observed.state = OBSERVED_READY;
    uplink_report(&keeper->uplink);
    malloc_trim(0);
}

static void on_never_ready(const char *why, void *context)
{
    stop_game(context, END_START_FAILED, why);
}

static void on_running(void *context)
{
    struct keeper *keeper = context;
    readiness_begin(&keeper->readiness);
}

static void on_first_exit(void *context)
{
    struct keeper *keeper = context;
    enter_stopping(keeper, !keeper->was_ready);
}

static struct ending choose_ending(struct keeper *keeper, const char *log_tail)
{
    const struct game *game = &keeper->game;
    struct ending cause = keeper->cause;
    if (game->has_failure && cause.reason == END_NONE)
        return (struct ending){END_START_FAILED, game->failure.message};
    if (game->has_failure || !game->has_exited)
        return cause;
    if (cause.reason == END_NONE)
        return verdict_of_exit(&keeper->arena, game->status, keeper->was_ready, log_tail);

    if (cause.reason == END_REQUESTED && game->is_killed)
        cause.message = arena_format(&keeper->arena, "%s, and was killed after its grace of %s",
                                     cause.message, duration_text(game->grace_ms).text);
    return verdict_with_status(cause, game->status);
}

static void on_gone(void *context)
{
    struct keeper *keeper = context;
    watch_close(&keeper->signals);
    uv_close((uv_handle_t *)&keeper->rooms_retry_timer, NULL);
    readiness_close(&keeper->readiness);
    game_close(&keeper->game);
    console_close(&keeper->console);

    auto_buffer struct buffer tail = {0};
    server_log_tail(&tail, KEEPER_FOLDER_FD, LOG_TAIL_MAX_BYTES);
    keeper->observed.state = OBSERVED_GONE;
    keeper->observed.revision++;
    keeper->observed.log_tail = arena_string(&keeper->arena, buffer_text(&tail));
    keeper->observed.end = choose_ending(keeper, keeper->observed.log_tail);

    struct error ignored;
    bool is_on_disk = exit_file_write(KEEPER_FOLDER_FD, &keeper->observed, &ignored);
    uplink_close(&keeper->uplink, !is_on_disk);
}

static void on_signal(void *context)
{
    struct keeper *keeper = context;
    struct signalfd_siginfo info;
    if (read(watch_fd(keeper->signals), &info, sizeof(info)) != sizeof(info))
        return;
    if (info.ssi_signo == SIGCHLD)
        game_reap(&keeper->game);
    else if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT)
        stop_game(keeper, END_REQUESTED, "the server's keeper was told to stop by a signal");
}

static bool watch_signals(struct keeper *keeper, struct error *err)
{
    static const int caught[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++)
        sigaddset(&set, caught[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);

    int fd = signalfd(-1, &set, SFD_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "watch for signals");
    keeper->signals = watch_take(&keeper->loop, fd, UV_READABLE, on_signal, keeper);
    return true;
}

static void init_parts(struct keeper *keeper)
{
    uv_timer_init(&keeper->loop, &keeper->rooms_retry_timer);
    keeper->rooms_retry_timer.data = keeper;
    console_init(&keeper->console, &keeper->loop, KEEPER_FOLDER_FD, on_line, keeper);
    readiness_init(&keeper->readiness, &keeper->loop, keeper->start, on_ready, on_never_ready,
                   keeper);
    struct game_options options = {
        .start = keeper->start,
        .place = &keeper->place,
        .console = &keeper->console,
        .on_running = on_running,
        .on_exit = on_first_exit,
        .on_gone = on_gone,
        .context = keeper,
    };
    game_init(&keeper->game, &keeper->loop, &options);
}

static void start_game(struct keeper *keeper)
{
    const struct start_file *start = keeper->start;
    struct error err;
    if (place_open(&keeper->place, &keeper->arena, start, &err) &&
        players_init(&keeper->players, start->wanted.launch, &err) &&
        readiness_prepare(&keeper->readiness, &err) && hand_over_rooms(keeper, &err) &&
        console_open(&keeper->console, start->uid, &err) && game_start(&keeper->game, &err)) {
        keeper->observed.pid = keeper->game.pid;
        return;
    }
    keeper->cause = (struct ending){END_START_FAILED, arena_string(&keeper->arena, err.message)};
    on_gone(keeper);
}

static void keeper_fini(struct keeper *keeper)
{
    uv_loop_close(&keeper->loop);
    uplink_fini(&keeper->uplink);
    place_close(&keeper->place);
    players_fini(&keeper->players);
    free(keeper->rooms);
    arena_fini(&keeper->wanted_arena);
    arena_fini(&keeper->arena);
}

bool keeper_run(const struct start_file *start, struct error *err)
{
    struct keeper keeper = {
        .start = start,
        .wanted = start->wanted,
        .wanted_at_ms = clock_wall_ms(),
        .observed.server = start->wanted.server,
        .observed.app = start->wanted.app,
        .observed.release = start->wanted.release,
        .observed.profile = start->wanted.profile,
        .observed.host = start->public_host,
        .observed.ports = start->ports,
    };
    int result = uv_loop_init(&keeper.loop);
    if (result < 0)
        return error_set(err, "make a loop: %s", uv_strerror(result));
    /* Before the game starts: its sandbox hides the socket's folder from the keeper too. */
    if (!watch_signals(&keeper, err) || !uplink_open(&keeper.uplink, &keeper.loop, start,
                                                     &keeper.observed, on_wanted, &keeper, err))
        return false;

    init_parts(&keeper);
    start_game(&keeper);
    uv_run(&keeper.loop, UV_RUN_DEFAULT);
    keeper_fini(&keeper);
    return true;
}
