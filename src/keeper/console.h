/* A game's standard streams. Its output is a terminal, so that its C library writes each line at
 * once, and goes to the server's log. Its input is a pipe that stays open. */
#pragma once

#include <sys/types.h>

#include "keeper/lines.h"
#include "keeper/watch.h"
#include "model/folder/server_log.h"

struct console {
    struct server_log_writer *log;
    struct lines lines;
    struct watch *output;
    uv_timer_t quiet_timer;
    int input_fd;
    /* The game's ends. The keeper holds the output's too, so reading never sees it hang up. */
    int game_input_fd;
    int game_output_fd;

    bool (*on_line)(const struct line *line, void *context);
    void *context;
};

/* `on_line` runs for each line, once it is in the log, and answers as that of `struct lines`. */
void console_init(struct console *console, uv_loop_t *loop, int folder_fd,
                  bool (*on_line)(const struct line *line, void *context), void *context);
/* Makes the streams. Unless `uid` is 0 they become that user's, who can then open /dev/stdout. */
bool console_open(struct console *console, uid_t uid, struct error *err);

/* In the game's process: makes the streams descriptors 0 to 2. */
bool console_attach(const struct console *console, struct error *err);
/* In the keeper, once that process exists. */
void console_release_input(struct console *console);

/* Types a line and a newline. False if the game has closed its input. */
bool console_type(struct console *console, const char *line);
/* Logs a line of Lodge's own. */
PRINTF_LIKE(2) void console_note(struct console *console, const char *format, ...);

/* Logs all that is still unread, and closes the log. */
void console_close(struct console *console);
