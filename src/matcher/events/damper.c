#include "matcher/events/damper.h"

/* A machine that can go. */
struct spare {
    uint64_t key; /* its cluster's */
    struct table_node by_key;
    int64_t since_ms;
};

static int64_t damp_wanted(struct damper *damper, struct fleet *fleet, int64_t now_ms,
                           int64_t hold_ms)
{
    if (fleet->wanted_count > damper->wanted_count) {
        damper->wanted_count = fleet->wanted_count;
        damper->fell_at_ms =
            memory_resize(damper->fell_at_ms, damper->wanted_count, sizeof(*damper->fell_at_ms));
    }
    for (size_t i = 0; i < damper->wanted_count; i++)
        damper->fell_at_ms[i] =
            i < fleet->wanted_count ? NEVER : MIN(damper->fell_at_ms[i], now_ms);

    int64_t due_ms = NEVER;
    for (; damper->wanted_count > fleet->wanted_count; damper->wanted_count--) {
        int64_t held_at_ms = damper->fell_at_ms[damper->wanted_count - 1] + hold_ms;
        if (held_at_ms > now_ms) {
            due_ms = held_at_ms;
            break;
        }
    }
    fleet->wanted_count = damper->wanted_count;
    return due_ms;
}

static void spares_fini(struct table *spares)
{
    table_each (struct spare, spare, spares, by_key) {
        table_remove(spares, &spare->by_key);
        free(spare);
    }
}

static int64_t damp_spares(struct damper *damper, struct fleet *fleet, int64_t now_ms,
                           int64_t hold_ms)
{
    struct table before = damper->spares;
    damper->spares = (struct table){0};
    int64_t due_ms = NEVER;
    for (size_t i = 0; i < fleet->machine_count; i++) {
        struct machine *machine = &fleet->machines[i];
        if (!machine->can_go)
            continue;
        uint64_t key = machine->cluster->row.key;
        const struct spare *old = table_find(&before, &key, sizeof(key), struct spare, by_key);
        struct spare *spare = memory_new(sizeof(*spare));
        *spare = (struct spare){.key = key, .since_ms = old == NULL ? now_ms : old->since_ms};
        table_add(&damper->spares, &spare->by_key, &spare->key, sizeof(spare->key));

        machine->can_go = spare->since_ms + hold_ms <= now_ms;
        if (!machine->can_go)
            due_ms = MIN(due_ms, spare->since_ms + hold_ms);
    }
    spares_fini(&before);
    return due_ms;
}

int64_t damper_apply(struct damper *damper, struct fleet *fleet, int64_t now_ms, int64_t hold_ms)
{
    int64_t wanted_due_ms = damp_wanted(damper, fleet, now_ms, hold_ms);
    int64_t spares_due_ms = damp_spares(damper, fleet, now_ms, hold_ms);
    return MIN(wanted_due_ms, spares_due_ms);
}

void damper_fini(struct damper *damper)
{
    free(damper->fell_at_ms);
    spares_fini(&damper->spares);
}
