/* A room's life: pending, starting, active, ended, and at last archived.
 *
 * Invariants:
 *  - An app's `names` holds the latest room of each name, and no other room is ever live.
 *  - A pending room is in a queue; a starting or active one has a server.
 *  - An ended room stays in memory until it is archived, since only then can the store find it by
 *    name. Archiving many at once keeps those indexes off the path of a request.
 */
#pragma once

#include "matcher/core/core.h"

enum {
    ROOM_CODE_LENGTH = 6,
    MAX_PENDING_ROOMS = 100000, /* for each app */
};

struct room *room_find(const struct app *app, const char *name);
struct room *room_find_by_key(const struct core *core, uint64_t key);
const struct manifest *room_manifest(const struct room *room);

struct room *room_add(struct core *core, struct app *app, const struct room_row *row);
/* No live room has the name, which may be NULL. */
struct room *room_create(struct core *core, struct app *app, const char *name,
                         const struct room_options *options, const char *actor,
                         struct denial *denial);

/* Changes the state, with the counts, timers and queue that go with it, and saves the row. */
void room_set_state(struct core *core, struct room *room, enum room_state state);
/* Sets the timers and queue of a loaded room, once it has its run. */
void room_resume(struct core *core, struct room *room);
void room_add_event(struct core *core, const struct room *room, const char *type,
                    const char *actor);

/* `actor` may be NULL. */
void room_end(struct core *core, struct room *room, const struct ending *end, const char *actor);
/* Makes sure that an ended room never comes back, and that its game is told to let it go. */
void room_give_up(struct core *core, struct room *room);

/* Has an ended room that no longer has a server archived soon. */
void room_retire(struct core *core, struct room *room);
void room_free(struct core *core, struct room *room);
