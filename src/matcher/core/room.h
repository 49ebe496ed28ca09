/* A room's life: pending, starting, active, ended, and at last archived.
 *
 * Invariants:
 *  - An app's `names` holds the latest room of each name, and no other room is ever live.
 *  - A pending room is in a queue, unless it is gathering or held.
 *  - A starting or active room has a server.
 *  - An ended room stays in memory until it is archived: see history.h.
 */
#pragma once

#include "matcher/core/denial.h"
#include "matcher/core/room_options.h"
#include "matcher/core/state.h"

enum {
    MAX_PENDING_ROOMS = 100000, /* for each app */
};

/* Whether there is nothing more to wait for. */
static inline bool room_is_settled(const struct room_row *row)
{
    return row->state == ROOM_ACTIVE || row->state == ROOM_ENDED;
}

/* Whether it was made only for the players who asked for it. */
static inline bool room_is_matchmade(const struct room_row *row)
{
    return row->kind == ROOM_QUICKMATCH || row->kind == ROOM_MATCH;
}

static inline int64_t room_queued_at_ms(const struct room_row *row)
{
    return row->requeued_at_ms ?: row->created_at_ms;
}

struct room *room_find(const struct app *app, const char *name);
struct room *room_find_by_key(const struct core *core, uint64_t key);
const struct manifest *room_manifest(const struct room *room);

struct room *room_add(struct core *core, struct app *app, const struct room_row *row);
/* `seed` has its name, which no live room has, or NULL; and its kind, with what goes with that. */
struct room *room_create(struct core *core, struct app *app, const struct room_row *seed,
                         const struct room_options *asked, const char *actor,
                         struct denial *denial);
/* Its whole roster has joined, and from here on it is a room like any other. */
void room_finish_gathering(struct core *core, struct room *room, const char *actor);

/* Changes the state, with the counts, timers and queue that go with it, and saves the row. */
void room_set_state(struct core *core, struct room *room, enum room_state state);
/* Sets the timers and queue of a loaded room, once it has its run. */
void room_resume(struct core *core, struct room *room);
struct event_row room_event(const struct room *room, const char *type);
void room_add_event(struct core *core, const struct room *room, const char *type,
                    const char *actor);

/* Its players, seats, lock or server have changed: sets its idle timer, and quickmatch's view. */
void room_occupancy_changed(struct core *core, struct room *room);
/* Its last seat has gone. */
void room_deserted(struct core *core, struct room *room);

/* `actor` may be NULL. */
void room_end(struct core *core, struct room *room, const struct ending *end, const char *actor);
/* Makes sure that an ended room never comes back, and that its game is told to let it go. */
void room_give_up(struct core *core, struct room *room);

void room_free(struct core *core, struct room *room);
