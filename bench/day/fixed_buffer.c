#include "fixed_buffer.h"

#include "base/heap.h"
#include "base/memory.h"

enum {
    CHECK_MS = 30 * SECOND_MS,
};

struct fleet {
    const struct traffic *traffic;
    struct outcome *outcome;
    int64_t now_ms;
    size_t arrived_count;
    size_t served_count;

    /* When each server was created. Those from `first_spare` on have no room, oldest first. */
    int64_t *created_ms;
    size_t first_spare;
    size_t server_count;
    size_t capacity;

    struct deadline *match_ends; /* one for each arrival */
    struct heap matches;
};

static void add_server(struct fleet *fleet)
{
    fleet->created_ms = memory_grow(fleet->created_ms, &fleet->capacity, fleet->server_count,
                                    sizeof(*fleet->created_ms));
    fleet->created_ms[fleet->server_count++] = fleet->now_ms;
}

static void set_spare_count(struct fleet *fleet, size_t count)
{
    while (fleet->server_count - fleet->first_spare < count)
        add_server(fleet);
    while (fleet->server_count - fleet->first_spare > count)
        outcome_note_unused(fleet->outcome, fleet->created_ms[--fleet->server_count],
                            fleet->now_ms);
}

/* When the request that has waited longest can have a server. */
static int64_t next_allocation_ms(const struct fleet *fleet)
{
    if (fleet->served_count == fleet->arrived_count || fleet->first_spare == fleet->server_count)
        return NEVER;
    return MAX(fleet->created_ms[fleet->first_spare] + START_MS, fleet->now_ms);
}

static void allocate(struct fleet *fleet)
{
    size_t index = fleet->served_count++;
    const struct arrival *arrival = &fleet->traffic->arrivals[index];
    outcome_note_room(fleet->outcome, arrival, fleet->created_ms[fleet->first_spare++],
                      fleet->now_ms);
    heap_set(&fleet->matches, &fleet->match_ends[index], fleet->now_ms + arrival->match_ms);
}

void fixed_buffer_replay(struct outcome *outcome, const struct traffic *traffic, size_t size)
{
    struct fleet fleet = {
        .traffic = traffic,
        .outcome = outcome,
        .now_ms = -START_MS,
        .match_ends = memory_new(traffic->count * sizeof(*fleet.match_ends)),
    };
    set_spare_count(&fleet, size);

    int64_t check_ms = 0;
    while (fleet.now_ms < DAY_MS || fleet.served_count < traffic->count) {
        int64_t arrival_ms = traffic_arrival_ms(traffic, fleet.arrived_count);
        int64_t allocation_ms = next_allocation_ms(&fleet);
        int64_t end_ms = heap_next_ms(&fleet.matches);
        fleet.now_ms = MIN(MIN(arrival_ms, allocation_ms), MIN(end_ms, check_ms));

        if (fleet.now_ms == allocation_ms) {
            allocate(&fleet);
        } else if (fleet.now_ms == arrival_ms) {
            fleet.arrived_count++;
        } else if (heap_take_due(&fleet.matches, fleet.now_ms) != NULL) {
            add_server(&fleet);
        } else {
            set_spare_count(&fleet, size);
            check_ms += CHECK_MS;
        }
    }
    set_spare_count(&fleet, 0);
    heap_fini(&fleet.matches);
    free(fleet.match_ends);
    free(fleet.created_ms);
}

static bool is_enough(const struct traffic *traffic, size_t size, int64_t p99_wait_ms)
{
    auto_outcome struct outcome outcome = {0};
    fixed_buffer_replay(&outcome, traffic, size);
    return outcome_summarise(&outcome).p99_wait_ms <= p99_wait_ms;
}

size_t fixed_buffer_search(const struct traffic *traffic, int64_t p99_wait_ms)
{
    size_t enough = 1;
    while (!is_enough(traffic, enough, p99_wait_ms))
        enough *= 2;
    size_t too_few = enough / 2;
    while (too_few + 1 < enough) {
        size_t middle = (too_few + enough) / 2;
        if (is_enough(traffic, middle, p99_wait_ms))
            enough = middle;
        else
            too_few = middle;
    }
    return enough;
}
