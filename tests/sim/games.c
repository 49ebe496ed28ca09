/* What goes on in a ready game, as its keeper would report it. */
#include "base/text.h"
#include "world.h"

static struct member *find_member(struct game_room *game, int player)
{
    for (size_t i = 0; i < game->member_count; i++) {
        if (game->members[i].player == player_names[player])
            return &game->members[i];
    }
    return NULL;
}

static void admit(struct world *world, struct observed_room *room, struct game_room *game,
                  struct room_history *history)
{
    int first = (int)world_random(world, PLAYER_COUNT);
    for (int i = 0; i < PLAYER_COUNT; i++) {
        int player = (first + i) % PLAYER_COUNT;
        struct member *member = find_member(game, player);
        if (history->ticket_until_ms[player] <= world->now.wall_ms || room->players == ROOM_SEATS)
            continue;

        int64_t expires_at_s = history->ticket_until_ms[player] / SECOND_MS;
        history->ticket_until_ms[player] = 0;
        if (member != NULL && member->left == 0) {
            member->ticket_expires_at_s = expires_at_s;
            return;
        }
        member = member ?: &game->members[game->member_count++];
        *member = (struct member){.player = player_names[player],
                                  .joined = ++game->last_number,
                                  .ticket_expires_at_s = expires_at_s};
        room->players++;
        world->tally->joins++;
        return;
    }
}

static void see_off(struct world *world, struct observed_room *room, struct game_room *game,
                    struct room_history *history)
{
    struct member *member = &game->members[world_random(world, game->member_count)];
    if (member->left != 0)
        return;
    member->left = ++game->last_number;
    member->holds_seat = world_chance(world, 30);
    room->players--;
    history->has_had_a_leave = true;
    history->has_left_game[text_index(player_names, PLAYER_COUNT, member->player)] = true;
}

void game_play(struct world *world, struct process *process)
{
    size_t index = world_random(world, process->room_count);
    struct observed_room *room = &process->rooms[index];
    struct game_room *game = &process->games[index];
    struct room_history *history = history_of_run(world, room->run);
    if (history == NULL || room->end.reason != END_NONE)
        return;

    if (world_chance(world, 2)) {
        room->end = (struct ending){.reason = END_FINISHED, .message = "its game ended it"};
        history->was_ended_by_game = true;
    } else if (world_chance(world, 3)) {
        room->is_locked = !room->is_locked;
    } else if (game->member_count > 0 && world_chance(world, 40)) {
        see_off(world, room, game, history);
    } else {
        admit(world, room, game, history);
    }
}
