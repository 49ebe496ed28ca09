#include "outcome.h"

#include "base/memory.h"

static void note_idle(struct outcome *outcome, int64_t from_ms, int64_t until_ms)
{
    for (int64_t at_ms = MAX(from_ms, 0); at_ms < MIN(until_ms, DAY_MS);) {
        int64_t slot = at_ms / SLOT_MS;
        int64_t end_ms = MIN((slot + 1) * SLOT_MS, until_ms);
        outcome->slots[slot].idle_ms += end_ms - at_ms;
        at_ms = end_ms;
    }
}

void outcome_note_room(struct outcome *outcome, const struct arrival *arrival,
                       int64_t server_created_ms, int64_t now_ms)
{
    note_idle(outcome, server_created_ms + START_MS, now_ms);
    struct slot *slot = &outcome->slots[arrival->at_ms / SLOT_MS];
    slot->room_count++;
    if (now_ms == arrival->at_ms)
        return;
    slot->waited_count++;
    outcome->waits_ms = memory_grow(outcome->waits_ms, &outcome->wait_capacity, outcome->wait_count,
                                    sizeof(*outcome->waits_ms));
    outcome->waits_ms[outcome->wait_count++] = now_ms - arrival->at_ms;
}

void outcome_note_unused(struct outcome *outcome, int64_t server_created_ms, int64_t now_ms)
{
    note_idle(outcome, server_created_ms, now_ms);
}

static int longest_first(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

struct summary outcome_summarise(struct outcome *outcome)
{
    struct summary summary = {0};
    size_t room_count = 0;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        summary.idle_hours += (double)outcome->slots[i].idle_ms / HOUR_MS;
        room_count += outcome->slots[i].room_count;
    }
    if (outcome->wait_count == 0)
        return summary;

    qsort(outcome->waits_ms, outcome->wait_count, sizeof(*outcome->waits_ms), longest_first);
    summary.waited_percent = 100.0 * (double)outcome->wait_count / (double)room_count;
    summary.longest_wait_ms = outcome->waits_ms[0];
    if (room_count / 100 < outcome->wait_count)
        summary.p99_wait_ms = outcome->waits_ms[room_count / 100];
    return summary;
}

void outcome_fini(struct outcome *outcome)
{
    free(outcome->waits_ms);
}
