/* The generic cell rate algorithm: each use moves a key's debt one interval into the future, and a
 * key may run up to one period of debt. One with no debt needs no entry. */
#include "matcher/auth/limiter.h"

struct debt {
    struct table_node by_key;
    struct list_node by_use;
    int64_t paid_at_us;
    char key[];
};

static int64_t interval_us(struct rate rate)
{
    return rate.period_ms * 1000 / rate.count;
}

int64_t limiter_wait_ms(const struct limiter *limiter, const char *key, struct rate rate,
                        int64_t now_ms)
{
    const struct debt *debt = table_find_text(&limiter->by_key, key, struct debt, by_key);
    if (rate.count == 0 || debt == NULL)
        return 0;
    int64_t excess_us = debt->paid_at_us + interval_us(rate) - (now_ms + rate.period_ms) * 1000;
    return excess_us <= 0 ? 0 : (excess_us + 999) / 1000;
}

static void forget(struct limiter *limiter, struct debt *debt)
{
    table_remove(&limiter->by_key, &debt->by_key);
    list_remove(&debt->by_use);
    free(debt);
}

/* Two for each that is added, so that it keeps up without ever taking long. */
static void forget_some(struct limiter *limiter, int64_t now_us)
{
    for (int i = 0; i < 2 && limiter->by_use.count > 0; i++) {
        struct debt *oldest = list_first(&limiter->by_use, struct debt, by_use);
        if (oldest->paid_at_us <= now_us || limiter->by_use.count > LIMITER_MAX_KEYS)
            forget(limiter, oldest);
    }
}

void limiter_spend(struct limiter *limiter, const char *key, struct rate rate, int64_t now_ms)
{
    if (rate.count == 0)
        return;
    int64_t now_us = now_ms * 1000;
    struct debt *debt = table_find_text(&limiter->by_key, key, struct debt, by_key);
    if (debt == NULL) {
        debt = memory_new(sizeof(*debt) + strlen(key) + 1);
        memcpy(debt->key, key, strlen(key) + 1);
        table_add_text(&limiter->by_key, &debt->by_key, debt->key);
    }
    debt->paid_at_us = MAX(debt->paid_at_us, now_us) + interval_us(rate);
    list_remove(&debt->by_use);
    list_append(&limiter->by_use, &debt->by_use);
    forget_some(limiter, now_us);
}

void limiter_fini(struct limiter *limiter)
{
    list_each (struct debt, debt, &limiter->by_use, by_use)
        forget(limiter, debt);
}
