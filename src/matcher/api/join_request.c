#include "matcher/api/join_request.h"

#include "base/text.h"
#include "base/units.h"
#include "matcher/api/caller.h"
#include "matcher/api/input.h"
#include "matcher/api/room_options.h"
#include "model/names.h"

/* Leaves space for one more. */
static const char **read_players(struct call *call, const char *key, size_t max_count,
                                 size_t *count, struct error *err)
{
    const json_t *list = input_member(call->body, key);
    *count = json_array_size(list);
    if ((list != NULL && !json_is_array(list)) || *count > max_count) {
        error_write(err, "%s must be a list of at most %zu players", key, max_count);
        return NULL;
    }

    const char **players = arena_array(&call->arena, const char *, *count + 1);
    for (size_t i = 0; i < *count; i++) {
        players[i] = json_string_value(json_array_get(list, i));
        if (players[i] == NULL)
            error_write(err, "a player's id must be a string");
        if (players[i] == NULL || !player_check(players[i], err)) {
            error_write_context(err, "%s[%zu]", key, i);
            return NULL;
        }
    }
    return players;
}

static bool check_distinct(const struct roster *roster, const char *key, struct error *err)
{
    const char *twice = roster_find_duplicate(roster);
    return twice == NULL || error_set(err, "%s lists %s twice", key, twice);
}

static bool read_party(struct join *join, struct call *call, struct error *err)
{
    size_t count;
    const char **players = read_players(call, "party", PARTY_MAX_PLAYERS, &count, err);
    if (players == NULL)
        return false;
    if (text_index(players, count, join->player) < 0)
        players[count++] = join->player;
    if (count > PARTY_MAX_PLAYERS)
        return error_set(err, "a party has at most %d players", PARTY_MAX_PLAYERS);
    join->players = roster_of(&call->arena, players, count);

    join->key = DEFAULT_GROUP;
    return check_distinct(&join->players, "party", err) &&
           input_string(call->body, "group", &join->key, err) &&
           free_name_check("the group", join->key, GROUP_MAX_CHARACTERS, err);
}

static bool read_roster(struct join *join, struct call *call, struct error *err)
{
    size_t count;
    const char **players = read_players(call, "roster", ROSTER_MAX_PLAYERS, &count, err);
    if (players == NULL)
        return false;
    join->players = roster_of(&call->arena, players, count);
    if (!roster_has(&join->players, join->player))
        return error_set(err,
                         "roster must list every player of the match, and lacks the caller, %s",
                         join->player);
    return check_distinct(&join->players, "roster", err) &&
           free_name_check("the match's key", join->key, GROUP_MAX_CHARACTERS, err);
}

static bool read_way(struct join *join, struct call *call, struct error *err)
{
    switch (join->way) {
    case JOIN_BY_NAME:
        return room_name_check(join->key, err) &&
               input_bool(call->body, "create", &join->creates, err);
    case JOIN_BY_CODE:
        break;
    case JOIN_QUICKMATCH:
        return read_party(join, call, err);
    case JOIN_MATCH:
        return read_roster(join, call, err);
    }
    return true;
}

bool join_request_read(struct join *join, struct call *call, enum join_way way)
{
    const struct access_rules *rules = caller_rules(call);
    *join = (struct join){
        .way = way,
        .app = call->app,
        .key = call->subject,
        .nickname = call->caller.nickname,
        .needs_invitation = rules != NULL && rules->join == JOIN_INVITED,
        .actor = call->caller.actor,
    };
    if (!caller_read_player(call, &join->player))
        return false;

    struct error err;
    if (!read_way(join, call, &err) || !room_options_read(&join->options, call, &err) ||
        !input_json_text(call, "data", TICKET_DATA_MAX_BYTES, &join->data, &err))
        call_fail_invalid(call, &err);
    else if (rules != NULL && rules->join == JOIN_NEVER)
        call_fail(call, 403, "forbidden",
                  "players may not join by themselves: access.join is false");
    else if (rules != NULL && join->data != NULL)
        call_fail(call, 403, "forbidden", "a ticket's data is the studio's to set, not a player's");
    else
        return caller_check_options(call, &join->options);
    return false;
}
