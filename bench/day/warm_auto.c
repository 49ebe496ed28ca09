#include "warm_auto.h"

#include <assert.h>
#include <string.h>

#include "base/units.h"
#include "matcher/core/core.h"

#define APP "arena"
#define MANIFEST "app: " APP "\ncommand: ./arena\nwarm: auto\nmax_servers: 1000000\n"
#define BUILD "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"

enum {
    LINK = 1,
    /* Early enough for the release to be live at midnight. */
    DEPLOY_MS = -MINUTE_MS,
};

struct game {
    struct id id;
    struct table_node by_id;
    int64_t created_ms;
    enum observed_state state;
    struct deadline change;        /* the end of its start, and then of its match */
    const struct arrival *arrival; /* NULL until it is given a room */
    uint64_t run;
};

struct replay {
    const struct traffic *traffic;
    struct outcome *outcome;
    struct core *core;
    int64_t now_ms;
    size_t arrived_count;
    size_t served_count;

    struct table games;
    struct heap changes;
    uint64_t revision;
};

/* The core takes a time of 0 for "never happened", so its clocks start a day earlier. */
static struct instant now(const struct replay *replay)
{
    return (struct instant){replay->now_ms + DAY_MS, replay->now_ms + DAY_MS};
}

static void report(struct replay *replay, const struct game *game)
{
    struct observed_room room = {.run = game->run, .players = PLAYERS_UNKNOWN};
    struct observed observed = {
        .server = game->id,
        .revision = ++replay->revision,
        .state = game->state,
        .host = "games.example.com",
        .rooms = &room,
        .room_count = game->arrival != NULL,
        .end = {.reason = END_FINISHED, .message = "it exited"},
    };
    core_observe(replay->core, now(replay), LINK, &observed);
}

static void begin_match(struct replay *replay, struct game *game)
{
    outcome_note_room(replay->outcome, game->arrival, game->created_ms, replay->now_ms);
    heap_set(&replay->changes, &game->change, replay->now_ms + game->arrival->match_ms);
    replay->served_count++;
}

static void remove_game(struct replay *replay, struct game *game)
{
    if (game->arrival == NULL)
        outcome_note_unused(replay->outcome, game->created_ms, replay->now_ms);
    heap_set(&replay->changes, &game->change, NEVER);
    table_remove(&replay->games, &game->by_id);
    free(game);
}

static void end_game(struct replay *replay, struct game *game)
{
    game->state = OBSERVED_GONE;
    report(replay, game);
    remove_game(replay, game);
}

static void advance_game(struct replay *replay, struct game *game)
{
    if (game->state == OBSERVED_READY) {
        end_game(replay, game);
        return;
    }
    game->state = OBSERVED_READY;
    if (game->arrival != NULL)
        begin_match(replay, game);
    report(replay, game);
}

static struct game *start_game(struct replay *replay, struct id id)
{
    struct game *game = memory_new(sizeof(*game));
    *game = (struct game){.id = id, .created_ms = replay->now_ms};
    table_add_text(&replay->games, &game->by_id, game->id.text);
    heap_set(&replay->changes, &game->change, replay->now_ms + START_MS);
    return game;
}

static void give_room(struct replay *replay, struct game *game, const struct wanted_room *room)
{
    uint64_t index;
    bool is_ours = number_parse(room->name, replay->traffic->count - 1, &index);
    assert(is_ours);
    game->arrival = &replay->traffic->arrivals[index];
    game->run = room->run;
    if (game->state == OBSERVED_READY) {
        begin_match(replay, game);
        report(replay, game);
    }
}

static void obey(struct replay *replay, const struct wanted *wanted)
{
    struct game *game = table_find_text(&replay->games, wanted->server.text, struct game, by_id);
    switch (wanted->state) {
    case WANTED_RUNNING:
        game = game ?: start_game(replay, wanted->server);
        if (wanted->room_count > 0 && game->arrival == NULL)
            give_room(replay, game, &wanted->rooms[0]);
        break;
    case WANTED_STOPPED:
        /* A match that was cut short would make the comparison unfair. */
        assert(game == NULL || game->arrival == NULL);
        end_game(replay, game ?: start_game(replay, wanted->server));
        break;
    case WANTED_FORGOTTEN:
        break;
    }
}

static void carry_out_orders(struct replay *replay)
{
    for (struct batch batch; core_take_batch(replay->core, &batch); batch_fini(&batch)) {
        for (size_t i = 0; i < batch.order_count; i++) {
            if (batch.orders[i].message.type == MESSAGE_WANTED)
                obey(replay, &batch.orders[i].message.wanted);
        }
    }
}

/* A room is named by its arrival's index. */
static void open_room(struct replay *replay)
{
    auto_free char *name = string_format("%zu", replay->arrived_count++);
    bool is_new;
    struct denial denial;
    const struct room *room = core_open_room(replay->core, now(replay), APP, name,
                                             &(struct room_options){0}, "bench", &is_new, &denial);
    assert(room != NULL);
}

static void set_up(struct replay *replay)
{
    struct error err;
    replay->core = core_new(&(struct core_options){.lost_after_ms = MINUTE_MS},
                            &(struct snapshot){0}, now(replay), &err);
    struct manifest *manifest = manifest_parse("lodge.yaml", MANIFEST, strlen(MANIFEST), &err);
    assert(replay->core != NULL && manifest != NULL);

    struct hello hello = {
        .version = LINK_VERSION,
        .name = "simulated",
        .region = "eu",
        .provider = "host",
        .instance = id_from_bits(1, 1),
        .store = "",
        .port_count = UINT16_MAX,
    };
    core_hello(replay->core, now(replay), LINK, &hello);
    struct denial denial;
    core_deploy_take(replay->core, now(replay), manifest, &(struct deploy){.build = BUILD}, "bench",
                     &denial);
}

static void take_next_step(struct replay *replay)
{
    int64_t arrival_ms = traffic_arrival_ms(replay->traffic, replay->arrived_count);
    int64_t tick_ms = core_next_tick_ms(replay->core) - DAY_MS;
    replay->now_ms = MIN(MIN(arrival_ms, tick_ms), heap_next_ms(&replay->changes));

    struct deadline *change = heap_take_due(&replay->changes, replay->now_ms);
    if (change != NULL)
        advance_game(replay, container_of(change, struct game, change));
    else if (replay->now_ms == tick_ms)
        core_tick(replay->core, now(replay));
    else
        open_room(replay);
}

void warm_auto_replay(struct outcome *outcome, const struct traffic *traffic)
{
    struct replay replay = {.traffic = traffic, .outcome = outcome, .now_ms = DEPLOY_MS};
    set_up(&replay);
    while (replay.now_ms < DAY_MS || replay.served_count < traffic->count) {
        /* Else a room was never served, and the figures would leave it out. */
        assert(replay.now_ms < DAY_MS + HOUR_MS);
        carry_out_orders(&replay);
        take_next_step(&replay);
    }
    table_each (struct game, game, &replay.games, by_id)
        remove_game(&replay, game);
    heap_fini(&replay.changes);
    core_free(replay.core);
}
