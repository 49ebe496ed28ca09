/* Players, who ask for seats in all four ways. */
#include "matcher/core/app.h"
#include "matcher/core/match.h"
#include "matcher/core/room.h"
#include "matcher/core/seat.h"
#include "world.h"

static void answer_with(struct world *world, const struct seat *seat, int player)
{
    const struct room *room = seat->room;
    struct answer answer = {
        .batch = MAX(seat->record.batch, room->record.batch),
        .room = room->row.key,
        .id = room->row.id,
        .state = room->row.state,
        .player = room->row.state == ROOM_ACTIVE ? player : -1,
        .ticket_until_ms = seat->row.expires_at_ms,
        .seat = seat->row.key,
    };
    callers_answer(world, answer);
}

/* Any of a player's seats may go, with their say-so, when they leave or join elsewhere. */
static void give_up_tickets(struct world *world, int player)
{
    for (uint64_t key = 1; key <= world->core->last_keys[ROW_ROOM]; key++) {
        const struct room *room = room_find_by_key(world->core, key);
        const struct seat *seat = room == NULL ? NULL : seat_find(room, player_names[player]);
        if (room == NULL || (seat != NULL && seat->row.state != SEAT_LEFT))
            continue;
        world->rooms[key].ticket_until_ms[player] = 0;
        world->rooms[key].has_had_a_leave = true;
        for (size_t i = 0; i < world->answer_count; i++) {
            if (world->answers[i].room == key && world->answers[i].player == player)
                world->answers[i].player = -1;
        }
    }
}

/* Mostly the same pair, so that rosters gather; sometimes another, so that they clash. */
static struct roster pick_company(struct world *world, struct arena *arena, int player)
{
    int other = world_chance(world, 90) ? player ^ 1 : (player + 2) % PLAYER_COUNT;
    const char *pair[] = {player_names[player], player_names[other]};
    return roster_of(arena, arena_copy(arena, pair, sizeof(pair)), 2);
}

static const char *pick_code(struct world *world, const char *app_name)
{
    const struct app *app = app_find(world->core, app_name);
    const struct room *room = app == NULL ? NULL : room_find(app, callers_pick_name(world));
    return room == NULL ? "AAAAAA" : room->row.code;
}

void players_join(struct world *world)
{
    auto_arena struct arena arena = {0};
    int player = (int)world_random(world, PLAYER_COUNT);
    struct join join = {.way = (enum join_way)world_random(world, JOIN_MATCH + 1)};
    join.app = callers_pick_app(world);
    join.player = player_names[player];
    join.players = pick_company(world, &arena, player);
    switch (join.way) {
    case JOIN_BY_NAME:
        join.key = callers_pick_name(world);
        join.creates = world_chance(world, 20);
        break;
    case JOIN_BY_CODE:
        join.key = pick_code(world, join.app);
        break;
    case JOIN_QUICKMATCH:
        join.key = "default";
        if (world_chance(world, 70))
            join.players = roster_of(&arena, &player_names[player], 1);
        break;
    case JOIN_MATCH:
        join.key = player_names[player / 2];
        break;
    }

    bool made_room;
    struct denial denial;
    const struct seat *seat = core_join(world->core, world->now, &join, &made_room, &denial);
    if (made_room)
        callers_note_new_room(world, seat->room);
    give_up_tickets(world, player);
    if (seat == NULL) {
        world->tally->refusals_as_full += denial.code == DENIED_ROOM_FULL;
    } else if (!room_is_settled(&seat->room->row) &&
               world->waiter_count < ARRAY_LENGTH(world->waiters) && world_chance(world, 60)) {
        core_begin_wait(world->core, seat);
        world->waiters[world->waiter_count++] =
            (struct waiter){.room = seat->room->row.key, .seat = seat->row.key, .player = player};
    } else {
        answer_with(world, seat, player);
    }
}

void players_stop_waiting(struct world *world)
{
    if (world->waiter_count == 0)
        return;
    size_t index = world_random(world, world->waiter_count);
    struct waiter waiter = world->waiters[index];
    world->waiters[index] = world->waiters[--world->waiter_count];

    enum wait_end how = world_chance(world, 15) ? WAIT_HUNG_UP : WAIT_ANSWERED;
    struct denial denial;
    const struct seat *seat = core_end_wait(world->core, world->now, waiter.room,
                                            player_names[waiter.player], waiter.seat, how, &denial);
    if (seat != NULL && how == WAIT_ANSWERED)
        answer_with(world, seat, waiter.player);
}

void players_leave(struct world *world)
{
    int player = (int)world_random(world, PLAYER_COUNT);
    const struct app *app = app_find(world->core, callers_pick_app(world));
    if (app == NULL)
        return;
    const struct room *room = world_chance(world, 70) ? match_find(app, player_names[player / 2])
                                                      : room_find(app, callers_pick_name(world));
    if (room != NULL)
        core_leave(world->core, world->now, room->row.key, player_names[player],
                   world_chance(world, 50));
    give_up_tickets(world, player);
}
