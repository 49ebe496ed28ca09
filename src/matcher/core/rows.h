/* What the matcher keeps: one struct for each of the store's tables.
 *
 * Every row begins with its key, from a rising counter of its own type. Times are wall-clock
 * milliseconds, with 0 for "not yet". A row's layout names its columns, which is all that the store
 * needs to write it and read it back.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/id.h"
#include "matcher/usage/tables.h"
#include "model/capacity.h"
#include "model/ending.h"
#include "model/hold.h"
#include "model/location.h"
#include "model/port.h"

/* In the order in which they are loaded: a row refers only to types above it. */
enum row_type {
    ROW_TOKEN,
    ROW_SECRET,
    ROW_APP,
    ROW_RELEASE,
    ROW_TAG,
    ROW_SCALE,
    ROW_REGION,
    ROW_CLUSTER,
    ROW_SERVER,
    ROW_SHELF,
    ROW_SAVE,
    ROW_ROOM,
    ROW_RUN,
    ROW_SEAT,
    ROW_DATUM,
    ROW_PAST_SERVER,
    ROW_MARK, /* these three are in usage/tables.h */
    ROW_SUM,
    ROW_AUDIENCE,
    ROW_EVENT,
};

enum {
    ROW_TYPES = ROW_EVENT + 1,
};

enum scope {
    SCOPE_ADMIN,
    SCOPE_BACKEND,
    SCOPE_CLUSTER,
    SCOPE_EDGE,
    SCOPE_READ,
};

extern const char *const scope_names[SCOPE_READ + 1];

struct token_row {
    uint64_t key;
    struct id id;
    const char *hash; /* the token itself is never stored */
    enum scope scope;
    const char *app; /* NULL: every app */
    int64_t created_at_ms;
    const char *name; /* or NULL */
    int64_t expires_at_ms;
    bool is_expired;
};

struct secret_row {
    uint64_t key;
    const char *app;
    const char *name;
    const char *value;
    int64_t updated_at_ms;
};

struct app_row {
    uint64_t key;
    const char *name;
    const char *seed;     /* in hex; its keys for tickets, players' tokens and hooks come from it */
    uint64_t hook_cursor; /* the last event that its event hook has been given */
    uint64_t data_version; /* the last that any of its data was given */
    int64_t created_at_ms;
};

enum release_state {
    RELEASE_PROVING,
    RELEASE_LIVE,
    RELEASE_CANARY,
    RELEASE_RETIRED, /* it has proved itself, and is neither of those */
    RELEASE_FAILED,
};

extern const char *const release_state_names[RELEASE_FAILED + 1];

/* What it becomes once it has proved itself. */
enum release_goal {
    GOAL_LIVE,
    GOAL_CANARY,
    GOAL_STAGED,
};

struct release_row {
    uint64_t key;
    const char *app;
    uint32_t number;
    enum release_state state;
    uint32_t previous; /* the release that a rollback returns to, or 0 */
    enum release_goal goal;
    uint32_t canary_share; /* percent */
    const char *first_tag;
    bool is_proved;   /* its trial was ready */
    int64_t start_ms; /* how long that took */
    const char *build;
    bool is_collected; /* its build has been deleted */
    const char *manifest;
    int64_t created_at_ms;
    const char *created_by;
    struct ending failure;
    const char *log_tail;
};

struct tag_row {
    uint64_t key;
    const char *app;
    const char *name;
    uint32_t release;
};

/* `lodge scale`. */
struct scale_row {
    uint64_t key;
    const char *app;
    const char *profile;
    const char *region; /* NULL: every region */
    const char *rule;
};

/* Kept after its last cluster has gone, so that a client which still lists it is not refused. */
struct region_row {
    uint64_t key;
    const char *name;
};

struct cluster_row {
    uint64_t key;
    const char *name;
    const char *region;
    const char *provider;
    struct id instance;
    struct capacity capacity;
    int32_t priority;
    const char *display_name;
    struct location location;
    const char *ping_host;
    uint32_t ping_port;
    bool is_draining;
    bool should_exit;
    int64_t lost_at_ms;
};

/* The stored part of a server's state; server_state() derives the rest. A gone one has no row. */
enum server_phase {
    PHASE_STARTING,
    PHASE_READY,
    PHASE_STOPPING,
};

enum server_purpose {
    PURPOSE_WARM,
    PURPOSE_ROOM,      /* started for a room, with ROOM set */
    PURPOSE_ALWAYS_ON, /* the same, and never shared */
    PURPOSE_TRIAL,     /* proves a release */
    PURPOSE_ADOPTED,   /* found running, and unknown to the store */
};

struct server_row {
    uint64_t key;
    struct id id;
    const char *app;
    uint32_t release;
    const char *profile;
    const char *cluster;
    const char *region;
    enum server_purpose purpose;
    enum server_phase phase;
    uint64_t revision; /* of its wanted record */
    const char *host;
    struct ports ports;
    int64_t created_at_ms;
    int64_t ready_at_ms;
    int64_t stopping_at_ms;
    int64_t drain_at_ms;   /* when its rooms are ended; 0 unless it is draining, and may be NEVER */
    int64_t stop_grace_ms; /* in place of its manifest's; or 0 */
    bool is_overtaken;     /* its room has gone on without it, so it may write no data */
    uint64_t last_run;     /* the highest that it was given */
    bool has_strangers;    /* see strangers.h */

    /* See logbook.h. Each text is JSON, or NULL. */
    const char *traits;
    const char *edits;
    uint64_t last_edit;

    /* See wishes.h. */
    enum hold_kind hold;
    bool is_unready;
    int64_t hold_until_ms;
    uint64_t last_opening; /* that has been answered */
};

/* What is said of a server both while it is there and after. */
struct server_life {
    struct id id;
    const char *app;
    uint32_t release;
    const char *profile;
    const char *cluster;
    const char *region;
    bool is_trial;
    int64_t created_at_ms;
    int64_t ready_at_ms;
    int64_t stopping_at_ms;
};

struct server_life server_life(const struct server_row *row);

/* A server that has gone. The core writes these, and holds none. */
struct past_server_row {
    uint64_t key;
    struct server_life life;
    int64_t gone_at_ms;
    struct ending end;
};

/* What is kept of a room's name between its rooms. */
struct shelf_row {
    uint64_t key;
    const char *app;
    const char *name;
    const char *code;
    uint32_t last_version;

    /* The one run whose saves count, or 0. */
    uint64_t run;
    uint64_t next_sequence;
    bool is_owed; /* that run has not been closed, so its last save may be yet to come */
    struct id server;
    const char *cluster;

    /* How its last room was set up. */
    const char *profile;
    const char *config;
    const char *labels;
    const char *creator;
    uint32_t max_players;
    bool is_public;
};

enum save_kind {
    SAVE_CLEAN,
    SAVE_CRASH,
    SAVE_CHECKPOINT,
    SAVE_UPLOAD,
    SAVE_RESTORED,
};

extern const char *const save_kind_names[SAVE_RESTORED + 1];

struct save_row {
    uint64_t key;
    const char *app;
    const char *name;
    uint32_t version;
    struct id blob; /* which a restored version shares with its original */
    enum save_kind kind;
    const char *format;
    bool is_side;
    uint64_t run; /* 0 if no run made it */
    uint64_t sequence;
    uint64_t size_bytes;
    const char *sha256;
    int64_t created_at_ms;
};

enum room_state {
    ROOM_PENDING,
    ROOM_STARTING,
    ROOM_ACTIVE,
    ROOM_ENDED,
};

extern const char *const room_state_names[ROOM_ENDED + 1];

enum room_kind {
    ROOM_NAMED,
    ROOM_QUICKMATCH,
    ROOM_MATCH,
    ROOM_ALWAYS_ON,
};

/* Where a room's order of regions came from. */
enum placement_basis {
    BASIS_ANY,
    BASIS_REQUESTED,
    BASIS_LATENCY,
    BASIS_LOCATION,
};

extern const char *const basis_names[BASIS_LOCATION + 1];

struct room_row {
    uint64_t key;
    struct id id;
    const char *app;
    const char *name;
    const char *code;
    enum room_state state;

    enum room_kind kind;
    const char *group;   /* a quickmatch group, a match's key, or an always-on set */
    uint32_t slot;       /* its number in that set */
    const char *lobby;   /* quickmatch offers it to those who ask for the same */
    const char *roster;  /* see roster.h */
    bool is_gathering;   /* its roster is not complete, or never was */
    const char *creator; /* the player whose own token made it, or NULL */
    bool is_locked;

    /* What was asked for. */
    uint32_t release;
    bool is_pinned; /* to that release; else it takes the live one, unless that is the canary */
    const char *profile;
    const char *regions; /* in order, with commas between; "*" is any other */
    enum placement_basis basis;
    const char *config; /* JSON text, or NULL */
    const char *labels; /* JSON text */
    bool is_public;
    uint32_t max_players;  /* 0: no limit */
    const char *selection; /* JSON text, or NULL; not kept in history */
    uint64_t opening;      /* its number, while it is on the server whose game opened it; or 0 */

    /* Its latest run. Zero while it is pending. */
    uint64_t run;
    struct id server;
    const char *cluster;
    const char *region;
    const char *passed_over; /* why it did not go to the regions before that one; or NULL */
    const char *host;
    struct ports ports;

    /* See routing.h. */
    struct ports edge_slots; /* empty unless it has a route */
    bool is_edge_only;
    const char *edges_used; /* names, each followed by a comma: those that have had its players */

    /* See failover.h. */
    bool is_held;
    bool is_moving;
    uint32_t restart_count;
    uint32_t failure_streak;
    int64_t requeued_at_ms; /* when it was last held, or let go */

    int64_t created_at_ms;
    int64_t active_at_ms;
    int64_t ended_at_ms;
    struct ending end;
    const char *log_tail;    /* where it ended before it was active */
    const char *cancel_code; /* the API's, for a match that its own players cancelled */

    bool is_suspended; /* see room_changes.h */
    bool is_replaced;  /* a newer room has its name */
    bool is_archived;  /* it has left the matcher's memory, and entered the history's indexes */

    /* Not stored. */
    int32_t players;
    uint32_t seats_taken;
};

struct run_row {
    uint64_t key; /* the run's number */
    uint64_t room;
    struct id server;
    const char *cluster; /* NULL in rows from version 1 of the store */
    int64_t started_at_ms;
    int64_t ended_at_ms;
    uint64_t member_number; /* of the last join or leave that is on record */
};

enum seat_state {
    SEAT_RESERVED,
    SEAT_JOINED,
    SEAT_LEFT, /* only in a match, which ends when all its seats are */
};

struct seat_row {
    uint64_t key;
    uint64_t room;
    const char *player;
    enum seat_state state;
    const char *nickname;
    const char *data;
    int64_t expires_at_ms; /* of its latest ticket */
    int64_t joined_at_ms;
};

/* One key of an app's or a player's data. The core writes these, and holds none. */
struct datum_row {
    uint64_t key;
    const char *owner; /* "APP/" or "APP/PLAYER" */
    const char *name;
    const char *value; /* JSON text */
    uint64_t version;
    int64_t updated_at_ms;
};

struct event_row {
    uint64_t key;
    int64_t at_ms;
    const char *type;
    const char *actor;
    const char *app;
    uint32_t release;
    const char *room;
    struct id room_id;
    uint64_t room_key; /* for an index that, unlike one of ids, grows near its end */
    struct id server;
    const char *player;
    enum end_reason reason;
    const char *message;
};

enum column_kind {
    COLUMN_BOOL,
    COLUMN_INT32,
    COLUMN_INT64,
    COLUMN_ENUM, /* stored by name, so that enums can be reordered */
    COLUMN_TEXT,
    COLUMN_ID,
    COLUMN_PORTS,
};

struct column {
    const char *name;
    enum column_kind kind;
    size_t offset;
    const char *const *names; /* of an enum's values */
    size_t name_count;
};

struct row_layout {
    const char *table;
    size_t size_bytes;
    const struct column *columns; /* the key first */
    size_t column_count;
};

extern const struct row_layout row_layouts[ROW_TYPES];

static inline uint64_t row_key(const void *row)
{
    return *(const uint64_t *)row;
}

/* Makes the row point only into `arena`, by copying what it points to. */
void row_own(struct arena *arena, enum row_type type, void *row);
