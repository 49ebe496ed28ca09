#include "keeper/console.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    READ_BYTES = 4096, /* all that a terminal hands over at once */
    /* Then the loop turns, so a flood of output cannot put off a stop. */
    READS_PER_TURN = 16,
    /* Far more than a terminal holds. */
    READS_AT_CLOSE = 1024,
    /* Text without a newline is logged after this much quiet, or once it has waited this long. */
    PARTIAL_QUIET_MS = 100,
    PARTIAL_MAX_WAIT_MS = 1000,
    /* Wide, so that a game which wraps its lines to fit leaves them whole. */
    TERMINAL_COLUMNS = 500,
    TERMINAL_ROWS = 50,
};

static bool log_line(const struct line *line, void *context)
{
    struct console *console = context;
    server_log_add(console->log, line->wall_ms, line->text, line->length);
    return console->on_line(line, console->context);
}

static void read_output(struct console *console, int max_reads)
{
    char bytes[READ_BYTES];
    for (int i = 0; i < max_reads; i++) {
        ssize_t count = read(watch_fd(console->output), bytes, sizeof(bytes));
        if (count <= 0)
            break;
        lines_feed(&console->lines, bytes, (size_t)count, clock_wall_ms());
    }
    server_log_flush(console->log);
}

static void on_quiet(uv_timer_t *timer)
{
    struct console *console = timer->data;
    lines_flush(&console->lines);
    server_log_flush(console->log);
}

static void on_output(void *context)
{
    struct console *console = context;
    read_output(console, READS_PER_TURN);
    if (!lines_have_partial(&console->lines)) {
        uv_timer_stop(&console->quiet_timer);
        return;
    }
    bool is_overdue = clock_wall_ms() - console->lines.began_ms >= PARTIAL_MAX_WAIT_MS;
    uv_timer_start(&console->quiet_timer, on_quiet, is_overdue ? 0 : PARTIAL_QUIET_MS, 0);
}

void console_init(struct console *console, uv_loop_t *loop, int folder_fd,
                  bool (*on_line)(const struct line *line, void *context), void *context)
{
    *console = (struct console){
        .log = server_log_writer_new(folder_fd),
        .lines = {.on_line = log_line, .context = console},
        .input_fd = -1,
        .game_input_fd = -1,
        .game_output_fd = -1,
        .on_line = on_line,
        .context = context,
    };
    uv_timer_init(loop, &console->quiet_timer);
    console->quiet_timer.data = console;
}

/* It is never the game's controlling terminal: when a start script exited, the kernel would hang
 * up on its children in the middle of their grace. */
static bool open_terminal(int ends[2])
{
    struct termios raw = {.c_cflag = CREAD};
    cfmakeraw(&raw);
    cfsetspeed(&raw, B38400);
    struct winsize size = {.ws_row = TERMINAL_ROWS, .ws_col = TERMINAL_COLUMNS};
    if (openpty(&ends[0], &ends[1], NULL, &raw, &size) < 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

bool console_open(struct console *console, uid_t uid, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "make a pipe for the game's input");
    console->game_input_fd = ends[0];
    console->input_fd = ends[1];
    fcntl(console->input_fd, F_SETFL, O_NONBLOCK);

    if (!open_terminal(ends)) {
        console_note(console, "no terminal is free (%s), so the game may hold its output back",
                     strerror(errno));
        if (pipe2(ends, O_CLOEXEC) < 0)
            return error_errno(err, "make a pipe for the game's output");
    }
    console->output =
        watch_take(console->quiet_timer.loop, ends[0], UV_READABLE, on_output, console);
    console->game_output_fd = ends[1];

    if (uid != 0 && (fchown(console->game_input_fd, uid, uid) < 0 ||
                     fchown(console->game_output_fd, uid, uid) < 0))
        return error_errno(err, "give the game's streams to user %u", uid);
    return true;
}

bool console_attach(const struct console *console, struct error *err)
{
    if (dup2(console->game_input_fd, STDIN_FILENO) < 0 ||
        dup2(console->game_output_fd, STDOUT_FILENO) < 0 ||
        dup2(console->game_output_fd, STDERR_FILENO) < 0)
        return error_errno(err, "attach the game's streams");
    return true;
}

void console_release_input(struct console *console)
{
    fd_close(&console->game_input_fd);
}

bool console_type(struct console *console, const char *line)
{
    auto_free char *typed = string_format("%s\n", line);
    return fd_write_all(console->input_fd, typed, strlen(typed));
}

void console_note(struct console *console, const char *format, ...)
{
    char note[ERROR_MESSAGE_BYTES] = "lodge: ";
    size_t length = strlen(note);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note + length, sizeof(note) - length, format, arguments);
    va_end(arguments);

    server_log_add(console->log, clock_wall_ms(), note, strlen(note));
    server_log_flush(console->log);
}

void console_close(struct console *console)
{
    if (console->output != NULL)
        read_output(console, READS_AT_CLOSE);
    on_quiet(&console->quiet_timer);

    server_log_writer_free(take_pointer(&console->log));
    lines_fini(&console->lines);
    watch_close(&console->output);
    uv_close((uv_handle_t *)&console->quiet_timer, NULL);
    fd_close(&console->input_fd);
    fd_close(&console->game_input_fd);
    fd_close(&console->game_output_fd);
}
