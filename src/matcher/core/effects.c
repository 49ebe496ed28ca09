#include "matcher/core/effects.h"

#include <sodium/crypto_stream_chacha20.h>

#include "base/text.h"

enum {
    /* Longer than a restart or a takeover. */
    BELIEVED_OVERDUE_MS = 15 * SECOND_MS,
};

uint64_t core_next_key(struct core *core, enum row_type type)
{
    return ++core->last_keys[type];
}

/* A cipher's stream, with a counter for its nonce: repeatable from its seed, and fit to make keys
 * of. */
void core_random_fill(struct core *core, void *bytes, size_t length)
{
    static_assert(sizeof(core->random_key) == crypto_stream_chacha20_KEYBYTES, "no key");
    static_assert(sizeof(core->random_count) == crypto_stream_chacha20_NONCEBYTES, "no nonce");
    core->random_count++;
    crypto_stream_chacha20(bytes, length, (const unsigned char *)&core->random_count,
                           core->random_key);
}

struct id core_random_id(struct core *core)
{
    uint64_t bits[2];
    core_random_fill(core, bits, sizeof(bits));
    return id_from_bits(bits[0], bits[1]);
}

void record_init(struct record *record, enum row_type type, void *row)
{
    *record = (struct record){.type = type, .row = row};
    row_own(&record->arena, type, row);
}

void record_save(struct core *core, struct record *record)
{
    list_move(&core->unsaved, &record->unsaved);
    record->batch = core->batch.number;
}

void record_set_text(struct record *record, const char **member, const char *text)
{
    if (!text_equal(*member, text))
        *member = arena_string(&record->arena, text);
}

bool text_replace(char **owner, const char **member, const char *text)
{
    if (text_equal(*member, text))
        return false;
    free(*owner);
    *member = *owner = string_copy(text);
    return true;
}

void record_delete(struct core *core, struct record *record)
{
    list_remove(&record->unsaved);
    batch_delete(&core->batch, record->type, row_key(record->row));
}

void record_fini(struct record *record)
{
    list_remove(&record->unsaved);
    arena_fini(&record->arena);
}

void event_add(struct core *core, struct event_row event)
{
    event.key = core_next_key(core, ROW_EVENT);
    event.at_ms = core->now.wall_ms;
    if (event.actor == NULL)
        event.actor = ACTOR_MATCHER;
    batch_put(&core->batch, ROW_EVENT, &event);
}

void timer_set_after(struct core *core, struct timer *timer, int64_t delay_ms)
{
    heap_set(&core->timers, &timer->deadline,
             delay_ms == NEVER ? NEVER : core->now.monotonic_ms + delay_ms);
}

void timer_set_since(struct core *core, struct timer *timer, int64_t wall_ms, int64_t span_ms)
{
    bool is_never = wall_ms == NEVER || span_ms == NEVER;
    timer_set_after(core, timer, is_never ? NEVER : MAX(wall_ms + span_ms - core->now.wall_ms, 0));
}

void timer_set_limit(struct core *core, struct timer *timer, int64_t wall_ms, int64_t span_ms)
{
    int64_t age_ms = core->now.wall_ms - wall_ms;
    bool is_believed = age_ms >= 0 && age_ms - BELIEVED_OVERDUE_MS <= span_ms;
    timer_set_since(core, timer, is_believed ? wall_ms : core->now.wall_ms, span_ms);
}

void timer_cancel(struct core *core, struct timer *timer)
{
    timer_set_after(core, timer, NEVER);
}
