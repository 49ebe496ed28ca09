/* How to run a game: the part of a manifest, for one profile, that reaches the keeper. */
#pragma once

#include <stdint.h>

#include "model/port.h"

enum ready_type {
    READY_PORT,
    READY_LOG,
    READY_PROBE,
};

extern const char *const ready_type_names[READY_PROBE + 1];

struct variable {
    const char *name;
    const char *value;
};

/* Strings that are absent are NULL. Patterns are POSIX extended regular expressions. */
struct launch {
    const char *const *command; /* already split, with ${VARIABLES} not yet put in */
    size_t command_count;
    const struct variable *env;
    size_t env_count;
    struct ports ports;

    struct {
        enum ready_type type;
        int64_t timeout_ms;
        const char *pattern;
        const char *send_hex;
        const char *expect_hex;
    } ready;

    struct {
        const char *joined;
        const char *left;
    } players;

    struct {
        int signal;
        const char *stdin_line; /* typed, with a newline, in place of the signal */
        int64_t grace_ms;
    } stop;
};

/* Whether Lodge can tell how many players such a server has. */
bool launch_counts_players(const struct launch *launch);

void launch_write(struct buffer *out, const char *key, const struct launch *launch);
bool launch_read(struct launch *launch, struct arena *arena, const json_t *object,
                 struct error *err);
