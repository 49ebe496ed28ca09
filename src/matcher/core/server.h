/* A server's life, as the matcher steers it.
 *
 * Invariants:
 *  - Its row is committed before its cluster hears of it, and deleted only once it is gone.
 *  - server_refile runs after every change that could move it between its pool's lists.
 *  - It is stopped only when it has no live room.
 */
#pragma once

#include "matcher/core/state.h"

enum {
    /* A server whose rooms' configs, labels and rosters add up to this takes no more rooms, so that
     * its wanted record fits in one message however much of it needs escaping. */
    SERVER_MAX_WANTED_BYTES = 16 * 1024 * 1024,
};

extern const char *const server_state_names[SERVER_STOPPING + 1];

enum server_state server_state(const struct server *server);
struct server *server_find(const struct core *core, const struct id *id);
struct server *server_find_by_key(const struct core *core, uint64_t key);
size_t server_live_room_count(const struct server *server);
/* It has a pool, and no space for another room. */
bool server_is_full(const struct server *server);
/* Its game wants it given no room for now. */
bool server_is_closed(const struct server *server);

/* `pool` is NULL for an adopted server. */
struct server *server_add(struct core *core, const struct server_row *row, struct cluster *cluster,
                          struct pool *pool);
struct server *server_start(struct core *core, struct pool *pool, struct cluster *cluster,
                            enum server_purpose purpose);
void server_add_event(struct core *core, const struct server *server, const char *type,
                      const struct ending *end);
/* Records, as an event, what someone has asked of it. */
void server_note_request(struct core *core, const struct server *server, const char *type,
                         const char *actor);
void server_refile(struct core *core, struct server *server);
/* A selection that passed it over may now match it. */
void server_note_selectable(struct core *core, const struct server *server);
/* For spreading. */
void server_note_chosen(struct core *core, struct server *server);

/* Its wanted record has changed. */
void server_revise(struct core *core, struct server *server);
/* A room has joined or left it, or ended. It stops when its last one has, unless its game has asked
 * to be used again. */
void server_rooms_changed(struct core *core, struct server *server);

void server_stop(struct core *core, struct server *server);
/* A room that it had is going on without it. */
void server_note_overtaken(struct core *core, struct server *server);
/* Ends its rooms, and its release's trial if it is one, then stops it. */
void server_evict(struct core *core, struct server *server, const struct ending *end);

/* Records that it is gone, tells its rooms why, and frees it. */
void server_finish(struct core *core, struct server *server, const struct ending *end,
                   const char *log_tail);
/* Its rooms go first. */
void server_remove(struct core *core, struct server *server);
