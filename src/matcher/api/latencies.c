#include "matcher/api/latencies.h"

#include "matcher/api/room_options.h"

struct score {
    const char *region;
    size_t player_count;
    double worst_ms;
    double sum_ms;
};

struct scores {
    struct score items[ROOM_MAX_REGIONS];
    size_t count;
};

static struct score *score_for(struct scores *scores, const char *region)
{
    for (size_t i = 0; i < scores->count; i++) {
        if (strcmp(scores->items[i].region, region) == 0)
            return &scores->items[i];
    }
    if (scores->count == ROOM_MAX_REGIONS)
        return NULL;
    scores->items[scores->count] = (struct score){.region = region};
    return &scores->items[scores->count++];
}

static bool add_player(struct scores *scores, json_t *pings, struct error *err)
{
    if (!json_is_object(pings))
        return error_set(err, "latencies must be {region: milliseconds}, or a list of those");

    const char *region;
    json_t *ping;
    json_object_foreach (pings, region, ping) {
        double ping_ms = json_number_value(ping);
        if (!json_is_number(ping) || ping_ms < 0)
            return error_set(err, "the latency to `%s` must be a number of milliseconds, 0 or more",
                             region);
        struct score *score = score_for(scores, region);
        if (score == NULL)
            return error_set(err, "latencies name more than %d regions", ROOM_MAX_REGIONS);
        score->player_count++;
        score->worst_ms = MAX(score->worst_ms, ping_ms);
        score->sum_ms += ping_ms;
    }
    return true;
}

static int compare_scores(const void *left, const void *right)
{
    const struct score *a = left;
    const struct score *b = right;
    if (a->player_count != b->player_count)
        return a->player_count > b->player_count ? -1 : 1;
    if (a->worst_ms != b->worst_ms)
        return a->worst_ms < b->worst_ms ? -1 : 1;
    if (a->sum_ms != b->sum_ms)
        return a->sum_ms < b->sum_ms ? -1 : 1;
    return strcmp(a->region, b->region);
}

bool latencies_rank(struct room_options *options, struct arena *arena, json_t *latencies,
                    struct error *err)
{
    bool is_list = json_is_array(latencies);
    size_t player_count = is_list ? json_array_size(latencies) : 1;
    if (player_count > LATENCIES_MAX_PLAYERS)
        return error_set(err, "latencies has more than %d players", LATENCIES_MAX_PLAYERS);

    struct scores scores;
    scores.count = 0;
    for (size_t i = 0; i < player_count; i++) {
        if (!add_player(&scores, is_list ? json_array_get(latencies, i) : latencies, err))
            return false;
    }
    qsort(scores.items, scores.count, sizeof(*scores.items), compare_scores);

    const char **names = arena_array(arena, const char *, scores.count);
    for (size_t i = 0; i < scores.count; i++)
        names[i] = scores.items[i].region;
    options->regions = names;
    options->region_count = scores.count;
    options->regions_are_hints = true;
    return true;
}
