#include "matcher/core/members.h"

#include "matcher/core/effects.h"
#include "matcher/core/match.h"
#include "matcher/core/room.h"
#include "matcher/core/run.h"
#include "matcher/core/seat.h"
#include "matcher/usage/ledger.h"

/* A join or a leave that the matcher has not seen before. */
struct change {
    uint64_t number;
    const struct member *member;
};

static void add_event(struct core *core, const struct room *room, const char *type,
                      const char *player)
{
    struct event_row event = room_event(room, type);
    event.player = player;
    event_add(core, event);
}

static struct seat *join(struct core *core, struct room *room, const char *player)
{
    struct seat *seat = seat_find(room, player) ?: seat_create(core, room, player);
    seat_set_state(core, seat, SEAT_JOINED);
    return seat;
}

static void leave(struct core *core, struct seat *seat, bool holds_seat)
{
    if (holds_seat) {
        seat_set_state(core, seat, SEAT_RESERVED);
        seat->has_ticket = true;
    } else if (seat->room->row.kind == ROOM_MATCH) {
        seat_set_state(core, seat, SEAT_LEFT);
    } else {
        seat_remove(core, seat);
    }
}

/* A player who dropped can ask for a new ticket before we hear that they did. */
static bool has_newer_ticket(const struct core *core, const struct seat *seat,
                             const struct member *member)
{
    return member->ticket_expires_at_s != 0 && seat->row.expires_at_ms > core->now.wall_ms &&
           seat->row.expires_at_ms > member->ticket_expires_at_s * SECOND_MS && seat->has_ticket;
}

static void apply(struct core *core, struct room *room, const struct change *change)
{
    const struct member *member = change->member;
    bool is_join = change->number == member->joined;
    add_event(core, room, is_join ? "player.joined" : "player.left", member->player);

    struct seat *seat = seat_find(room, member->player);
    if (is_join)
        join(core, room, member->player);
    else if (seat != NULL && seat->row.state == SEAT_JOINED)
        leave(core, seat, member->holds_seat || has_newer_ticket(core, seat, member));
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void apply_news(struct core *core, struct room *room, const struct observed_room *seen)
{
    auto_free struct change *changes =
        memory_resize(NULL, 2 * seen->member_count, sizeof(*changes));
    size_t count = 0;
    for (size_t i = 0; i < seen->member_count; i++) {
        const struct member *member = &seen->members[i];
        if (member->joined > room->run.member_number)
            changes[count++] = (struct change){member->joined, member};
        if (member->left > room->run.member_number)
            changes[count++] = (struct change){member->left, member};
    }
    if (count == 0)
        return;

    qsort(changes, count, sizeof(*changes), compare_changes);
    for (size_t i = 0; i < count; i++)
        apply(core, room, &changes[i]);
    room->run.member_number = changes[count - 1].number;
    run_save(core, room);
}

/* Mends what news cannot: seats that went when the cluster was lost, and leaves so long ago that
 * the keeper no longer lists them. */
static void reconcile(struct core *core, struct room *room, const struct observed_room *seen)
{
    for (size_t i = 0; i < seen->member_count; i++) {
        const struct member *member = &seen->members[i];
        if (member->left != 0)
            continue;
        struct seat *seat = seat_find(room, member->player) ?: join(core, room, member->player);
        seat->is_listed = true;
    }
    if (room->joined_count == 0 && seen->member_count == 0)
        return;

    table_each (struct seat, seat, &room->seats, by_player) {
        bool has_vanished = seat->row.state == SEAT_JOINED && !seat->is_listed;
        seat->is_listed = false;
        if (has_vanished) {
            add_event(core, room, "player.left", seat->row.player);
            leave(core, seat, false);
        }
    }
}

static uint32_t unnamed_count(const struct room *room)
{
    return (uint32_t)MAX(room->row.players - (int64_t)room->joined_count, 0);
}

/* Edges see every player only if there is no way round them, and a game knows better. */
static int32_t best_count(const struct room *room)
{
    bool is_up_to_edges = room->game_players == PLAYERS_UNKNOWN && room->row.is_edge_only &&
                          !launch_counts_players(&room->server->pool->profile->launch);
    return is_up_to_edges ? room->edge_players : room->game_players;
}

static void recount(struct core *core, struct room *room, uint32_t unnamed_before)
{
    bool was_known = room->row.players != PLAYERS_UNKNOWN;
    room->row.players = best_count(room);
    census_note_change(core, room->server);
    ledger_count_players(core, room);
    if (was_known && unnamed_count(room) > unnamed_before)
        seats_presume_joined(core, room, unnamed_count(room) - unnamed_before);
    seats_presume_left(core, room, unnamed_count(room));

    room_occupancy_changed(core, room);
}

void members_count(struct core *core, struct room *room)
{
    recount(core, room, unnamed_count(room));
}

void members_observe(struct core *core, struct room *room, const struct observed_room *seen)
{
    uint32_t unnamed_before = unnamed_count(room);
    apply_news(core, room, seen);
    reconcile(core, room, seen);
    recount(core, room, unnamed_before);
    if (room->row.kind == ROOM_MATCH)
        match_end_if_all_left(core, room);
}
