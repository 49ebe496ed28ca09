#include "matcher/core/seat.h"

#include "matcher/core/effects.h"
#include "matcher/core/match.h"
#include "matcher/core/room.h"
#include "matcher/usage/ledger.h"

enum {
    /* A ticket that is used at its last moment is reported a moment later. */
    EXPIRY_GRACE_MS = SECOND_MS,
};

/* Apart from its seat, as only those of quickmatch and matches have one. */
struct seat_claim {
    struct table_node by_name;
    struct seat *seat;
    char name[];
};

struct seat *seat_find(const struct room *room, const char *player)
{
    return table_find_text(&room->seats, player, struct seat, by_player);
}

static struct seat_claim *claim_new(const char *group, const char *player)
{
    size_t group_length = strlen(group ?: "");
    size_t player_bytes = strlen(player) + 1;
    struct seat_claim *claim = memory_new(sizeof(*claim) + group_length + 1 + player_bytes);
    memcpy(claim->name, group ?: "", group_length);
    claim->name[group_length] = '\n';
    memcpy(claim->name + group_length + 1, player, player_bytes);
    return claim;
}

struct seat *seat_find_claim(const struct app *app, const char *group, const char *player)
{
    auto_free struct seat_claim *wanted = claim_new(group, player);
    const struct seat_claim *claim =
        table_find_text(&app->claims, wanted->name, struct seat_claim, by_name);
    return claim == NULL ? NULL : claim->seat;
}

uint32_t seats_taken(const struct room *room)
{
    return MAX((uint32_t)MAX(room->row.players, 0), room->joined_count) + room->expected_count;
}

uint32_t seats_free(const struct room *room)
{
    uint32_t capacity = room->row.max_players ?: ROOM_MAX_SEATS;
    return capacity - MIN(seats_taken(room), capacity);
}

static void count(struct seat *seat, bool adds)
{
    struct room *room = seat->room;
    uint32_t step = adds ? 1 : (uint32_t)-1;
    switch (seat->row.state) {
    case SEAT_RESERVED:
        room->expected_count += seat->is_discounted ? 0 : step;
        break;
    case SEAT_JOINED:
        room->joined_count += step;
        break;
    case SEAT_LEFT:
        room->left_count += step;
        break;
    }
}

static void set_discounted(struct core *core, struct seat *seat, bool is_discounted)
{
    if (seat->is_discounted == is_discounted)
        return;
    count(seat, false);
    seat->is_discounted = is_discounted;
    count(seat, true);
    room_occupancy_changed(core, seat->room);
}

/* A match keeps the seat for its player, but no longer waits for them. */
static void let_lapse(struct core *core, struct seat *seat)
{
    set_discounted(core, seat, true);
    match_end_if_all_left(core, seat->room);
}

static void on_expiry(struct core *core, struct timer *timer)
{
    struct seat *seat = container_of(timer, struct seat, expiry);
    const struct room *room = seat->room;

    /* The player may well be in, and we would not have heard. */
    if (room->row.state == ROOM_ACTIVE && room->server->cluster->link == 0)
        timer_set_after(core, timer, room_manifest(room)->ticket_lifetime_ms);
    else if (room->row.kind == ROOM_MATCH && !room->row.is_gathering &&
             room->row.state != ROOM_ENDED)
        let_lapse(core, seat);
    else
        seat_remove(core, seat);
}

static void release_claim(struct seat *seat)
{
    if (seat->claim != NULL)
        table_remove(&seat->room->app->claims, &seat->claim->by_name);
    free(take_pointer(&seat->claim));
}

static const char *claim_group(const struct room *room)
{
    return room->row.kind == ROOM_QUICKMATCH ? room->row.group : NULL;
}

void seat_claim(struct seat *seat)
{
    const struct room *room = seat->room;
    if (seat->claim != NULL || !room_is_matchmade(&room->row))
        return;
    const char *group = claim_group(room);
    struct seat *older = seat_find_claim(room->app, group, seat->row.player);
    if (older != NULL)
        release_claim(older);
    seat->claim = claim_new(group, seat->row.player);
    seat->claim->seat = seat;
    table_add_text(&room->app->claims, &seat->claim->by_name, seat->claim->name);
}

struct seat *seat_add(struct core *core, struct room *room, const struct seat_row *row)
{
    size_t player_bytes = strlen(row->player) + 1;
    struct seat *seat = memory_new(sizeof(*seat) + player_bytes);
    *seat = (struct seat){
        .row = *row,
        .record = {ROW_SEAT, &seat->row},
        .room = room,
        .own_nickname = string_copy(row->nickname),
        .own_data = string_copy(row->data),
        .expiry.fire = on_expiry,
        .has_ticket = room->row.state == ROOM_ACTIVE,
    };
    /* There may be millions, so its text is not given an arena. */
    seat->row.player = memcpy(seat->own_player, row->player, player_bytes);
    seat->row.nickname = seat->own_nickname;
    seat->row.data = seat->own_data;
    table_add_text(&room->seats, &seat->by_player, seat->row.player);
    if (room_is_matchmade(&room->row) &&
        seat_find_claim(room->app, claim_group(room), row->player) == NULL)
        seat_claim(seat);
    count(seat, true);

    if (row->state == SEAT_RESERVED)
        timer_set_after(
            core, &seat->expiry,
            MAX(row->expires_at_ms + EXPIRY_GRACE_MS - core->now.wall_ms, PLACE_KEPT_MS));
    room_occupancy_changed(core, room);
    return seat;
}

struct seat *seat_create(struct core *core, struct room *room, const char *player)
{
    struct seat_row row = {
        .key = core_next_key(core, ROW_SEAT),
        .room = room->row.key,
        .player = player,
    };
    struct seat *seat = seat_add(core, room, &row);
    seat->has_ticket = false;
    seat_extend(core, seat);
    return seat;
}

void seat_set_state(struct core *core, struct seat *seat, enum seat_state state)
{
    ledger_change_seat(core, seat, state);
    count(seat, false);
    seat->row.state = state;
    seat->is_discounted = false;
    count(seat, true);
    record_save(core, &seat->record);
    timer_cancel(core, &seat->expiry);
    if (state == SEAT_RESERVED)
        seat_extend(core, seat);
    room_occupancy_changed(core, seat->room);
}

void seat_describe(struct core *core, struct seat *seat, const char *nickname, const char *data)
{
    if (nickname != NULL && text_replace(&seat->own_nickname, &seat->row.nickname, nickname))
        record_save(core, &seat->record);
    if (data != NULL && text_replace(&seat->own_data, &seat->row.data, data))
        record_save(core, &seat->record);
}

/* In whole seconds, as a ticket has it, so that a join which is repeated at once costs no write. */
void seat_extend(struct core *core, struct seat *seat)
{
    int64_t until_ms = core->now.wall_ms + room_manifest(seat->room)->ticket_lifetime_ms;
    until_ms += SECOND_MS - 1 - (until_ms + SECOND_MS - 1) % SECOND_MS;
    if (until_ms != seat->row.expires_at_ms) {
        seat->row.expires_at_ms = until_ms;
        record_save(core, &seat->record);
    }
    if (seat->row.state == SEAT_RESERVED && seat->waiter_count == 0)
        timer_set_since(core, &seat->expiry, until_ms, EXPIRY_GRACE_MS);
}

void seat_renew(struct core *core, struct seat *seat)
{
    const struct room *room = seat->room;
    if (seat->row.state == SEAT_LEFT)
        seat_set_state(core, seat, SEAT_RESERVED);
    if (room->row.kind == ROOM_MATCH)
        set_discounted(core, seat, false);

    if (room->row.state == ROOM_ACTIVE) {
        seat->has_ticket = true;
        seat_extend(core, seat);
    } else if (seat->waiter_count == 0) {
        timer_set_after(core, &seat->expiry,
                        MIN(room_manifest(room)->ticket_lifetime_ms, PLACE_KEPT_MS));
    }
}

void seat_begin_wait(struct core *core, struct seat *seat)
{
    seat->waiter_count++;
    timer_cancel(core, &seat->expiry);
}

void seats_presume_joined(struct core *core, struct room *room, uint32_t count)
{
    table_each (struct seat, seat, &room->seats, by_player) {
        if (count == 0)
            return;
        if (seat->row.state == SEAT_RESERVED && seat->has_ticket && !seat->is_discounted) {
            set_discounted(core, seat, true);
            count--;
        }
    }
}

void seats_presume_left(struct core *core, struct room *room, uint32_t unnamed_count)
{
    size_t presumed_count = table_count(&room->seats) - room->expected_count - room->joined_count;
    table_each (struct seat, seat, &room->seats, by_player) {
        if (room->row.kind == ROOM_MATCH || presumed_count <= unnamed_count)
            return;
        if (seat->is_discounted) {
            seat_remove(core, seat);
            presumed_count--;
        }
    }
}

/* Leaves it to the caller to tell the room. */
static void discard(struct core *core, struct seat *seat)
{
    ledger_change_seat(core, seat, SEAT_LEFT);
    record_delete(core, &seat->record);
    seat_free(core, seat);
}

void seat_remove(struct core *core, struct seat *seat)
{
    struct room *room = seat->room;
    discard(core, seat);
    room_occupancy_changed(core, room);
    if (table_count(&room->seats) == 0)
        room_deserted(core, room);
}

void seats_await_news(struct core *core, struct room *room)
{
    table_each (struct seat, seat, &room->seats, by_player)
        timer_set_after(core, &seat->expiry, PLACE_KEPT_MS);
}

void seats_clear(struct core *core, struct room *room)
{
    bool may_come_back = room->row.end.reason == END_CLUSTER_LOST;
    table_each (struct seat, seat, &room->seats, by_player) {
        if (may_come_back && seat->row.state == SEAT_RESERVED && timer_is_set(&seat->expiry))
            continue;
        discard(core, seat);
    }
}

void seat_free(struct core *core, struct seat *seat)
{
    count(seat, false);
    release_claim(seat);
    table_remove(&seat->room->seats, &seat->by_player);
    timer_cancel(core, &seat->expiry);
    record_fini(&seat->record);
    free(seat->own_nickname);
    free(seat->own_data);
    arena_fini(&seat->pings_arena);
    free(seat);
}
