/* What may be a name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum {
    NAME_MAX_LENGTH = 63,
    NAME_BYTES = NAME_MAX_LENGTH + 1,
    ROOM_NAME_MAX_CHARACTERS = 512,
    PLAYER_MAX_CHARACTERS = 128,
    NICKNAME_MAX_CHARACTERS = 64,
    GROUP_MAX_CHARACTERS = 128, /* also for a match's key */
    SECRET_VALUE_MAX_BYTES = 16 * 1024,
    /* A build's address: a BLAKE2b-256 hash in hex. */
    BUILD_ID_LENGTH = 64,
};

/* For an app, profile, port, region or cluster, which `kind` says in the error: ASCII letters,
 * digits, "-", "_" and ".", starting with a letter or digit. Such a name is safe in a path. */
bool name_check(const char *kind, const char *name, struct error *err);

/* The same, and not all digits, which would be a release's number. */
bool tag_name_check(const char *tag, struct error *err);

/* For text in any script, without control characters. `what` starts the error: "the group". */
bool free_name_check(const char *what, const char *name, size_t max_characters, struct error *err);
bool player_check(const char *player, struct error *err);

/* A room's name is text in any script, and is never part of a path. */
bool room_name_check(const char *name, struct error *err);

bool build_id_is_valid(const char *text);
