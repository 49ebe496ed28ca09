#include "matcher/api/latencies.h"

#include "matcher/api/room_options.h"

static bool read_pings(struct pings *pings, struct arena *arena, json_t *object, struct error *err)
{
    if (!json_is_object(object))
        return error_set(err, "latencies must be {region: milliseconds}, or a list of those");
    if (json_object_size(object) > ROOM_MAX_REGIONS)
        return error_set(err, "latencies name more than %d regions", ROOM_MAX_REGIONS);

    struct ping *items = arena_array(arena, struct ping, json_object_size(object));
    *pings = (struct pings){.items = items};
    const char *region;
    json_t *value;
    json_object_foreach (object, region, value) {
        if (!json_is_number(value) || json_number_value(value) < 0)
            return error_set(err, "the latency to `%s` must be a number of milliseconds, 0 or more",
                             region);
        items[pings->count++] = (struct ping){region, json_number_value(value)};
    }
    return true;
}

bool latencies_read(struct room_options *options, struct arena *arena, json_t *latencies,
                    struct error *err)
{
    bool is_list = json_is_array(latencies);
    size_t count = is_list ? json_array_size(latencies) : 1;
    if (count > LATENCIES_MAX_PLAYERS)
        return error_set(err, "latencies has more than %d players", LATENCIES_MAX_PLAYERS);

    struct pings *all = arena_array(arena, struct pings, count);
    options->pings = all;
    options->pings_count = count;
    for (size_t i = 0; i < count; i++) {
        if (!read_pings(&all[i], arena, is_list ? json_array_get(latencies, i) : latencies, err))
            return false;
    }
    return true;
}
