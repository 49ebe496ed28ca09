/* The players whom a game has named in one room. It is handed the time, and does no I/O. */
#pragma once

#include "base/clock.h"
#include "base/list.h"
#include "base/table.h"
#include "model/observed.h"

enum {
    /* In a room that has no max_players. */
    MEMBERS_MAX = 10000,
    /* Those who left stay listed, so that a matcher that was away still hears of them. */
    DEPARTED_KEPT_MS = 5 * MINUTE_MS,
    DEPARTED_MAX = 256,
};

/* Zeroed is empty. It must not move. */
struct members {
    struct table by_player;
    struct list present;
    struct list departed; /* earliest first */
    uint64_t last_number; /* of a join or leave; 0 until the game has named anyone */
};

enum join_result {
    JOIN_NEW,
    JOIN_ALREADY_IN,
    JOIN_ROOM_FULL,
};

/* A `max_players` of 0 stands for MEMBERS_MAX. */
enum join_result members_join(struct members *members, const char *player, uint32_t max_players);
/* The player, who is in, has used a ticket that expires then. */
void members_note_ticket(struct members *members, const char *player, int64_t expires_at_s);
/* Changes nothing for a player who is not in. */
void members_leave(struct members *members, const char *player, bool holds_seat, int64_t now_ms);

/* Forgets those who left long ago, and lists the rest. The names last until the next change. */
void members_observe(struct members *members, struct observed_room *room, struct arena *arena,
                     int64_t now_ms);
/* Writes the names of those who are in, in the order in which they joined. */
void members_write(struct buffer *out, const char *key, const struct members *members);
void members_fini(struct members *members);
