/* Rate limits by key, in bounded memory. Handed its time. */
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "model/manifest/access.h"

enum {
    /* Past this the key that has been quiet longest is forgotten, which is in its favour. */
    LIMITER_MAX_KEYS = 500000,
};

/* Zeroed is empty. */
struct limiter {
    struct table by_key;
    struct list by_use; /* the longest quiet first */
};

/* How long until the rate allows that key one more; 0 if it does now. */
int64_t limiter_wait_ms(const struct limiter *limiter, const char *key, struct rate rate,
                        int64_t now_ms);
void limiter_spend(struct limiter *limiter, const char *key, struct rate rate, int64_t now_ms);
void limiter_fini(struct limiter *limiter);
