#include "matcher/core/match.h"

#include "base/text.h"
#include "base/units.h"
#include "matcher/core/demand.h"
#include "matcher/core/effects.h"
#include "matcher/core/ranking.h"
#include "matcher/core/release.h"
#include "matcher/core/room.h"
#include "matcher/core/seat.h"

enum {
    /* How many absent players a message names. */
    MAX_NAMED_PLAYERS = 8,
};

struct room *match_find(const struct app *app, const char *key)
{
    return table_find_text(&app->matches, key, struct room, by_match);
}

void match_unindex(struct room *room)
{
    if (room->row.kind == ROOM_MATCH && match_find(room->app, room->row.group) == room)
        table_remove(&room->app->matches, &room->by_match);
}

void match_index(struct room *room)
{
    struct room *older = match_find(room->app, room->row.group);
    if (older != NULL)
        match_unindex(older);
    table_add_text(&room->app->matches, &room->by_match, room->row.group);
}

/* The one who caused it, if any, is told by the caller and needs no seat to be told by. */
static void cancel(struct core *core, struct room *room, const char *code, const char *message,
                   const char *cause)
{
    record_set_text(&room->record, &room->row.cancel_code, code);
    room_end(core, room, &(struct ending){.reason = END_REQUESTED, .message = message}, NULL);
    struct seat *seat = cause == NULL ? NULL : seat_find(room, cause);
    if (seat != NULL)
        seat_remove(core, seat);
}

void match_time_out(struct core *core, struct room *room)
{
    auto_buffer struct buffer message = {0};
    buffer_format(&message, "only %zu of %zu players joined within matches.roster_timeout (%s)",
                  table_count(&room->seats), room->roster.count,
                  duration_text(room_manifest(room)->roster_timeout_ms).text);
    size_t named_count = 0;
    for (size_t i = 0; i < room->roster.count && named_count < MAX_NAMED_PLAYERS; i++) {
        if (seat_find(room, room->roster.players[i]) == NULL)
            buffer_format(&message, "%s%s", named_count++ == 0 ? "; missing: " : ", ",
                          room->roster.players[i]);
    }
    cancel(core, room, "roster_timeout", message.data, NULL);
}

void match_end_if_all_left(struct core *core, struct room *room)
{
    /* Where the game counts its players, those who never came or never came back have left too. */
    bool is_empty = room->left_count == table_count(&room->seats) ||
                    (room->row.players == 0 && seats_taken(room) == 0);
    if (room->row.state == ROOM_ACTIVE && room->left_count > 0 && is_empty)
        room_end(core, room,
                 &(struct ending){.reason = END_FINISHED, .message = "every player has left"},
                 NULL);
}

void match_leave(struct core *core, struct room *room, const char *player)
{
    if (!roster_has(&room->roster, player))
        return;
    if (room->row.state != ROOM_ACTIVE) {
        auto_free char *message = string_format("%s left before the match started", player);
        cancel(core, room, "peer_left", message, player);
        return;
    }
    struct seat *seat = seat_find(room, player);
    if (seat != NULL && seat->row.state != SEAT_LEFT) {
        seat_set_state(core, seat, SEAT_LEFT);
        match_end_if_all_left(core, room);
    }
}

/* Engines write the same JSON with other spacing, and in another order. */
static bool is_same_config(const char *a, const char *b)
{
    if (a == NULL || b == NULL || text_equal(a, b))
        return true;
    struct error ignored;
    auto_json json_t *a_value = json_parse(a, strlen(a), &ignored);
    auto_json json_t *b_value = json_parse(b, strlen(b), &ignored);
    return json_equal(a_value, b_value);
}

static uint32_t release_asked(const struct app *app, const struct room_options *options)
{
    if (options->tag == NULL)
        return options->release;
    const struct tag *tag = tag_find(app, options->tag);
    return tag == NULL ? UINT32_MAX : tag->row.release;
}

/* Names the first thing that the join asks for differently, or is NULL. */
static const char *find_difference(const struct room *room, const struct join *join)
{
    const struct room_options *options = &join->options;
    if (!roster_equal(&room->roster, &join->players))
        return "roster";
    /* One who comes back to a match that has started need not remember its options. */
    if (!room->row.is_gathering)
        return NULL;
    if (!text_equal(options->profile ?: DEFAULT_PROFILE, room->row.profile))
        return "profile";
    if (release_asked(room->app, options) != (room->row.is_pinned ? room->row.release : 0))
        return "release";
    return is_same_config(options->config, room->row.config) ? NULL : "config";
}

static bool check_agreement(struct core *core, struct room *room, const struct join *join,
                            struct denial *denial)
{
    const char *difference = find_difference(room, join);
    if (difference == NULL)
        return true;

    bool is_roster = text_equal(difference, "roster");
    (void)deny(denial, is_roster ? DENIED_ROSTER_MISMATCH : DENIED_OPTIONS_MISMATCH,
               "%s asked for another %s than the match has", join->player, difference);
    if (room->row.is_gathering)
        cancel(core, room, is_roster ? "roster_mismatch" : "options_mismatch", denial->err.message,
               join->player);
    return false;
}

/* Often only the lobby's host knows the config, and it need not be the first to join. */
static bool adopt_config(struct core *core, struct room *room, const struct join *join,
                         struct denial *denial)
{
    if (!room->row.is_gathering || room->row.config != NULL || join->options.config == NULL)
        return true;
    auto_arena struct arena arena = {0};
    if (!demand_fill(&(struct room_row){0}, &arena, core, room->app, &join->options, denial))
        return false;
    record_set_text(&room->record, &room->row.config, join->options.config);
    record_save(core, &room->record);
    return true;
}

static struct room *create(struct core *core, struct app *app, const struct join *join,
                           struct denial *denial)
{
    auto_arena struct arena arena = {0};
    struct room_row asked = {0};
    if (!demand_fill(&asked, &arena, core, app, &join->options, denial))
        return NULL;
    if (asked.max_players != 0 && join->players.count > asked.max_players)
        return deny(denial, DENIED_PARTY_TOO_LARGE, "a roster of %zu does not fit in a room of %u",
                    join->players.count, asked.max_players);

    struct room *old = match_find(app, join->key);
    struct room_row row = {
        .kind = ROOM_MATCH,
        .group = join->key,
        .roster = roster_text(&arena, &join->players),
        .is_gathering = true,
    };
    struct room *room = room_create(core, app, &row, &join->options, join->actor, denial);
    if (room != NULL && old != NULL)
        room_give_up(core, old);
    return room;
}

/* Each player sends their own pings; one who sends a list speaks for the others too. */
static void rank_for_all(struct core *core, struct room *room, const struct join *join)
{
    auto_arena struct arena arena = {0};
    struct pings *all = arena_array(&arena, struct pings, table_count(&room->seats));
    struct room_options options = {.pings = all, .max_latency_ms = join->options.max_latency_ms};
    table_each (const struct seat, seat, &room->seats, by_player) {
        if (seat->pings.count > 0)
            all[options.pings_count++] = seat->pings;
    }
    if (join->options.pings_count > 1)
        options = join->options;
    if (room->row.basis == BASIS_REQUESTED || options.pings_count == 0)
        return;

    struct room_row ranked;
    struct denial denial;
    if (!ranking_fill(&ranked, &arena, core, &options, &denial)) {
        cancel(core, room, "latency_too_high", denial.err.message, NULL);
        return;
    }
    record_set_text(&room->record, &room->row.regions, ranked.regions);
    room->row.basis = ranked.basis;
}

static void gather(struct core *core, struct seat *seat, const struct join *join)
{
    struct room *room = seat->room;
    if (join->options.pings_count == 1) {
        arena_fini(&seat->pings_arena);
        seat->pings = pings_copy(&seat->pings_arena, join->options.pings[0]);
    }
    if (table_count(&room->seats) < room->roster.count)
        return;
    rank_for_all(core, room, join);
    if (room->row.state != ROOM_ENDED)
        room_finish_gathering(core, room, join->actor);
}

struct seat *match_join(struct core *core, struct app *app, const struct join *join,
                        bool *made_room, struct denial *denial)
{
    struct room *room = match_find(app, join->key);
    struct seat *news = room == NULL ? NULL : seat_find(room, join->player);
    if (seat_awaits_news(news))
        return join_break_news(core, news, denial);

    if (room == NULL || room->row.state == ROOM_ENDED) {
        room = create(core, app, join, denial);
        *made_room = room != NULL;
        if (room == NULL)
            return NULL;
    } else if (!join_check_roster(room, join->player, denial) ||
               !check_agreement(core, room, join, denial) ||
               !adopt_config(core, room, join, denial)) {
        return NULL;
    }

    const struct seat *elsewhere = seat_find_claim(app, NULL, join->player);
    if (elsewhere != NULL && elsewhere->room != room)
        join_leave(core, elsewhere->room, join->player, join->options.player != NULL);

    struct seat *seat = seat_find(room, join->player) ?: seat_create(core, room, join->player);
    if (room->row.is_gathering)
        gather(core, seat, join);
    return seat;
}
