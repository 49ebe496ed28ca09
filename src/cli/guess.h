/* Guesses from a build's files how its server is started. */
#pragma once

#include "files/index.h"
#include "model/port.h"

enum {
    GUESS_MAX_WORDS = 10,
};

struct guess {
    const char *kind; /* "a Unity server"; NULL if nothing was found */
    const char *path; /* the file that it went by */
    const char *command[GUESS_MAX_WORDS];
    size_t word_count;
    enum protocol protocol;
    const char *advice; /* what the game must do for this command to work, or NULL */

    /* A program that cannot run here, if there is one: "Windows" or "macOS", and its file. */
    const char *foreign_system;
    const char *foreign_path;
};

/* Reads some of the files, from `folder_fd`. The result lives as long as `index` and `arena`. */
struct guess guess_command(struct arena *arena, const struct index *index, int folder_fd,
                           const char *app);
