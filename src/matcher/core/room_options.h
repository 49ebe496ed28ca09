/* What a caller asks of a room that its call may make. Zeroed asks for nothing special. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct room_options {
    uint32_t release;           /* 0: the live one */
    const char *profile;        /* NULL: the default one */
    const char *const *regions; /* best first; with none, any will do */
    size_t region_count;
    bool regions_are_hints; /* unknown ones are passed over, and unlisted ones come last */
    const char *config;
    const char *labels;
    bool is_public;
    uint32_t max_players; /* 0: the profile's */

    bool is_by_player;   /* it counts towards access.max_rooms */
    bool may_not_create; /* the call can use only a room that exists */
};
