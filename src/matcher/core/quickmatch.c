#include "matcher/core/quickmatch.h"

#include "matcher/core/app.h"
#include "matcher/core/demand.h"
#include "matcher/core/room.h"
#include "matcher/core/seat.h"
#include "matcher/core/server.h"

/* The open rooms that were all asked for in the same way. */
struct lobby {
    char *name;
    struct table_node by_name;
    size_t room_count;
    /* By free seats. The last holds those that any party fits in. */
    struct list rooms[PARTY_MAX_PLAYERS + 1];
};

static struct lobby *find_lobby(const struct app *app, const char *name)
{
    return table_find_text(&app->lobbies, name, struct lobby, by_name);
}

/* A player is never sent to a room that is on its way out, or out of our sight. */
static bool is_open(const struct room *room)
{
    const struct server *server = room->server;
    enum release_state release = app_release(room->app, room->row.release)->row.state;
    /* A tag keeps an old release running, but not for those who ask for the live one. */
    if (server != NULL && !room->row.is_pinned && release != RELEASE_LIVE &&
        release != RELEASE_CANARY)
        return false;
    return room->row.state != ROOM_ENDED && !room->row.is_locked && seats_free(room) > 0 &&
           (server == NULL || (server->cluster->link != 0 && server->row.drain_at_ms == 0 &&
                               server_state(server) != SERVER_STOPPING));
}

void quickmatch_withdraw(struct room *room)
{
    struct lobby *lobby = take_pointer(&room->lobby);
    list_remove(&room->in_lobby);
    if (lobby == NULL || --lobby->room_count > 0)
        return;
    table_remove(&room->app->lobbies, &lobby->by_name);
    free(lobby->name);
    free(lobby);
}

static struct lobby *get_lobby(struct app *app, const char *name)
{
    struct lobby *lobby = find_lobby(app, name);
    if (lobby == NULL) {
        lobby = memory_new(sizeof(*lobby));
        lobby->name = string_copy(name);
        table_add_text(&app->lobbies, &lobby->by_name, lobby->name);
    }
    return lobby;
}

void quickmatch_refile(struct room *room)
{
    if (room->row.kind != ROOM_QUICKMATCH || !is_open(room)) {
        quickmatch_withdraw(room);
        return;
    }
    if (room->lobby == NULL) {
        room->lobby = get_lobby(room->app, room->row.lobby);
        room->lobby->room_count++;
    }
    list_move(&room->lobby->rooms[MIN(seats_free(room), PARTY_MAX_PLAYERS)], &room->in_lobby);
}

static struct room *find_fullest(const struct lobby *lobby, size_t seat_count)
{
    if (lobby == NULL)
        return NULL;
    for (size_t free_count = seat_count; free_count < PARTY_MAX_PLAYERS; free_count++) {
        if (lobby->rooms[free_count].count > 0)
            return list_first(&lobby->rooms[free_count], struct room, in_lobby);
    }

    struct room *fullest = NULL;
    list_each (struct room, room, &lobby->rooms[PARTY_MAX_PLAYERS], in_lobby) {
        if (fullest == NULL || seats_free(room) < seats_free(fullest))
            fullest = room;
    }
    return fullest;
}

/* Players meet if they ask for the same group, release, profile and size; and, after the last
 * space, for the same regions, or have the same one nearest. */
static char *lobby_name(const struct join *join, const struct room_row *asked)
{
    size_t length = strcspn(asked->regions, asked->basis == BASIS_REQUESTED ? "" : ",");
    return string_format("%s\n%u %s %u %s%.*s", join->key, asked->is_pinned ? asked->release : 0,
                         asked->profile, asked->max_players,
                         asked->basis == BASIS_REQUESTED ? "=" : "", (int)length, asked->regions);
}

/* A party's members may be nearest to different regions, and must agree on all else. */
static bool is_same_game(const struct room *room, const char *lobby)
{
    return strncmp(room->row.lobby, lobby, (size_t)(strrchr(lobby, ' ') + 1 - lobby)) == 0;
}

static size_t count_unseated(const struct room *room, const struct roster *party)
{
    size_t count = 0;
    for (size_t i = 0; i < party->count; i++)
        count += seat_find(room, party->players[i]) == NULL;
    return count;
}

/* A room where one of the party has a seat already, and where the rest of it fits. */
static struct room *find_party(const struct app *app, const struct join *join, const char *lobby)
{
    for (size_t i = 0; i < join->players.count; i++) {
        const struct seat *seat = seat_find_claim(app, join->key, join->players.players[i]);
        if (seat == NULL || seat->room->row.state == ROOM_ENDED || !is_same_game(seat->room, lobby))
            continue;
        size_t unseated_count = count_unseated(seat->room, &join->players);
        if (unseated_count == 0 ||
            (is_open(seat->room) && unseated_count <= seats_free(seat->room)))
            return seat->room;
    }
    return NULL;
}

static struct room *find_or_create(struct core *core, struct app *app, const struct join *join,
                                   bool *made_room, struct denial *denial)
{
    auto_arena struct arena arena = {0};
    struct room_row asked = {0};
    if (!demand_fill(&asked, &arena, core, app, &join->options, denial))
        return NULL;
    if (asked.max_players != 0 && join->players.count > asked.max_players)
        return deny(denial, DENIED_PARTY_TOO_LARGE, "a party of %zu does not fit in a room of %u",
                    join->players.count, asked.max_players);

    auto_free char *name = lobby_name(join, &asked);
    struct room *room =
        find_party(app, join, name) ?: find_fullest(find_lobby(app, name), join->players.count);
    if (room != NULL)
        return room;
    struct room_row row = {.kind = ROOM_QUICKMATCH, .group = join->key, .lobby = name};
    room = room_create(core, app, &row, &join->options, join->actor, denial);
    *made_room = room != NULL;
    return room;
}

struct seat *quickmatch_join(struct core *core, struct app *app, const struct join *join,
                             bool *made_room, struct denial *denial)
{
    struct seat *own = seat_find_claim(app, join->key, join->player);
    if (seat_awaits_news(own))
        return join_break_news(core, own, denial);

    struct room *room = find_or_create(core, app, join, made_room, denial);
    if (room == NULL)
        return NULL;
    /* Seats that the others hold elsewhere are not the caller's to give up, and soon expire. */
    if (own != NULL && own->room != room)
        join_leave(core, own->room, join->player, join->options.player != NULL);
    for (size_t i = 0; i < join->players.count; i++) {
        if (seat_find(room, join->players.players[i]) == NULL)
            seat_create(core, room, join->players.players[i]);
    }
    return seat_find(room, join->player);
}
