/* A seat: one player's place in one room.
 *
 * Until the room is active a seat lasts while its player waits or polls. After that it lasts as
 * long as its ticket, unless the game says that the player has joined. A room that ends before it
 * was active keeps its seats a little longer, so that those who poll can be told why.
 *
 * Invariant: seats_taken() never passes the room's capacity through anything that the core does.
 */
#pragma once

#include "matcher/core/state.h"

enum {
    /* How long a place is kept after a 202. */
    PLACE_KEPT_MS = 15 * SECOND_MS,
    /* For a room without max_players. */
    ROOM_MAX_SEATS = 1000000,
};

struct seat *seat_find(const struct room *room, const char *player);
/* The player's latest seat in any room of that quickmatch group; with NULL, in any match. */
struct seat *seat_find_claim(const struct app *app, const char *group, const char *player);

/* Players who are in, and those who are expected. */
uint32_t seats_taken(const struct room *room);
uint32_t seats_free(const struct room *room);

struct seat *seat_add(struct core *core, struct room *room, const struct seat_row *row);
/* Kept for a ticket's lifetime, for a player who has yet to call. */
struct seat *seat_create(struct core *core, struct room *room, const char *player);
/* Makes it the one that seat_find_claim finds. A new seat is that only if there was none, as it may
 * be someone else who has reserved it. */
void seat_claim(struct seat *seat);
void seat_set_state(struct core *core, struct seat *seat, enum seat_state state);
/* Either may be NULL, which keeps what the seat has. */
void seat_describe(struct core *core, struct seat *seat, const char *nickname, const char *data);

/* Its player has just been answered: with a ticket if the room is active, else with a 202. */
void seat_renew(struct core *core, struct seat *seat);
/* Keeps it for a ticket's lifetime from now. */
void seat_extend(struct core *core, struct seat *seat);
/* A call waits for its room. One that is over is followed by seat_renew or seat_remove. */
void seat_begin_wait(struct core *core, struct seat *seat);

/* The game counts that many more players without naming them, who are taken to be the oldest of
 * those with tickets; else each would fill two seats until their ticket expired. */
void seats_presume_joined(struct core *core, struct room *room, uint32_t count);
/* It now counts only that many, so the other seats that were presumed in use are free. */
void seats_presume_left(struct core *core, struct room *room, uint32_t unnamed_count);

/* Deletes it. A room that was made only for its players may end with it, but is not freed. */
void seat_remove(struct core *core, struct seat *seat);
/* The room is ending before it was active: each seat stays until its player has been told. */
void seats_await_news(struct core *core, struct room *room);
/* Deletes them, for a room that was active and has ended. One that ended with a lost cluster may
 * come back, so a seat whose ticket is still good stays until that expires. */
void seats_clear(struct core *core, struct room *room);
void seat_free(struct core *core, struct seat *seat);

/* Whether it is kept only so that its player can be told why the room never started. Takes NULL. */
static inline bool seat_awaits_news(const struct seat *seat)
{
    return seat != NULL && seat->room->row.state == ROOM_ENDED && seat->room->row.active_at_ms == 0;
}
