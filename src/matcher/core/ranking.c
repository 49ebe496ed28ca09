#include "matcher/core/ranking.h"

#include <math.h>

#include "matcher/core/region.h"

/* The lower each is, the better, and each counts only where those above it are equal. */
struct score {
    const struct region *region;
    size_t unmeasured_count; /* players without a ping to it, for whom it counts as far */
    double worst;
    double sum;
};

struct scores {
    struct score *items;
    size_t count;
};

static int compare_scores(const void *left, const void *right)
{
    const struct score *a = left;
    const struct score *b = right;
    if (a->unmeasured_count != b->unmeasured_count)
        return a->unmeasured_count < b->unmeasured_count ? -1 : 1;
    if (a->worst != b->worst)
        return a->worst < b->worst ? -1 : 1;
    if (a->sum != b->sum)
        return a->sum < b->sum ? -1 : 1;
    return strcmp(a->region->name, b->region->name);
}

static struct score score_pings(const struct region *region, const struct room_options *options)
{
    struct score score = {.region = region, .unmeasured_count = options->pings_count};
    for (size_t i = 0; i < options->pings_count; i++) {
        const struct pings *pings = &options->pings[i];
        for (size_t j = 0; j < pings->count; j++) {
            if (strcmp(pings->items[j].region, region->name) != 0)
                continue;
            score.unmeasured_count--;
            score.worst = fmax(score.worst, pings->items[j].latency_ms);
            score.sum += pings->items[j].latency_ms;
        }
    }
    return score;
}

static void score_by_pings(struct scores *scores, const struct core *core,
                           const struct room_options *options)
{
    table_each (const struct region, region, &core->regions, by_name) {
        struct score score = score_pings(region, options);
        bool is_within_cap =
            options->max_latency_ms == 0 ||
            (score.unmeasured_count == 0 && score.worst <= options->max_latency_ms);
        if (region->clusters.count > 0 && score.unmeasured_count < options->pings_count &&
            is_within_cap)
            scores->items[scores->count++] = score;
    }
}

static void score_by_distance(struct scores *scores, const struct core *core,
                              struct location caller)
{
    table_each (const struct region, region, &core->regions, by_name) {
        struct location location = region_location(region);
        if (location.is_known)
            scores->items[scores->count++] =
                (struct score){.region = region, .worst = location_distance_km(caller, location)};
    }
}

/* A region that has been removed is passed over, as long as the list has one that is left. */
static bool list_requested(struct buffer *list, const struct core *core,
                           const struct room_options *options, struct denial *denial)
{
    bool has_real_one = false;
    for (size_t i = 0; i < options->region_count; i++) {
        const char *name = options->regions[i];
        if (region_require(core, name, denial) != NULL)
            has_real_one = true;
        else if (!region_has_existed(core, name))
            return false;
        buffer_format(list, "%s%s", i == 0 ? "" : ",", name);
    }
    return has_real_one;
}

static bool list_best(struct buffer *list, enum placement_basis *basis, struct arena *arena,
                      const struct core *core, const struct room_options *options,
                      struct denial *denial)
{
    struct scores scores = {arena_array(arena, struct score, table_count(&core->regions)), 0};
    bool is_capped = options->max_latency_ms != 0 && options->pings_count > 0;
    score_by_pings(&scores, core, options);
    *basis = scores.count > 0 ? BASIS_LATENCY : BASIS_ANY;
    if (is_capped && scores.count == 0) {
        (void)deny(denial, DENIED_LATENCY_TOO_HIGH,
                   "no region is within max_latency (%u ms) of every player",
                   options->max_latency_ms);
        return false;
    }
    if (scores.count == 0 && options->location.is_known) {
        score_by_distance(&scores, core, options->location);
        *basis = scores.count > 0 ? BASIS_LOCATION : BASIS_ANY;
    }

    qsort(scores.items, scores.count, sizeof(*scores.items), compare_scores);
    for (size_t i = 0; i < scores.count; i++)
        buffer_format(list, "%s%s", i == 0 ? "" : ",", scores.items[i].region->name);
    if (!is_capped)
        buffer_append_text(list, scores.count == 0 ? ANY_REGION : "," ANY_REGION);
    return true;
}

bool ranking_fill(struct room_row *row, struct arena *arena, const struct core *core,
                  const struct room_options *options, struct denial *denial)
{
    auto_buffer struct buffer list = {0};
    row->basis = BASIS_REQUESTED;
    if (options->region_count > 0 ? !list_requested(&list, core, options, denial)
                                  : !list_best(&list, &row->basis, arena, core, options, denial))
        return false;
    row->regions = arena_string(arena, list.data);
    return true;
}

struct pings pings_copy(struct arena *arena, struct pings pings)
{
    struct ping *items = arena_copy(arena, pings.items, pings.count * sizeof(*items));
    for (size_t i = 0; i < pings.count; i++)
        items[i].region = arena_string(arena, items[i].region);
    return (struct pings){.items = items, .count = pings.count};
}
