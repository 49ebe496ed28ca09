/* What a policy cost in a day: players' waits, and servers' idle time. */
#pragma once

#include "traffic.h"

enum {
    SLOT_MS = 5 * MINUTE_MS,
    SLOT_COUNT = DAY_MS / SLOT_MS,
};

struct slot {
    int64_t idle_ms;
    size_t room_count;
    size_t waited_count;
};

/* Zeroed is empty. */
struct outcome {
    struct slot slots[SLOT_COUNT];
    int64_t *waits_ms; /* of the rooms that waited at all */
    size_t wait_count;
    size_t wait_capacity;
};

struct summary {
    double idle_hours;
    double waited_percent;
    int64_t p99_wait_ms;
    int64_t longest_wait_ms;
};

/* A room began to play. Its server was idle from the end of its start until now. */
void outcome_note_room(struct outcome *outcome, const struct arrival *arrival,
                       int64_t server_created_ms, int64_t now_ms);
/* A server was stopped without ever having a room, so even its start counts as idle. */
void outcome_note_unused(struct outcome *outcome, int64_t server_created_ms, int64_t now_ms);

struct summary outcome_summarise(struct outcome *outcome);
void outcome_fini(struct outcome *outcome);
#define auto_outcome __attribute__((cleanup(outcome_fini)))
