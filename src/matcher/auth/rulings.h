/* What the authorisation hook has answered, kept for as long as it said. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"

enum {
    RULINGS_MAX = 20 * 1000,
};

struct ruling {
    bool is_allowed;
    const char *reason; /* for a denial */
    const char *data;   /* JSON text for the ticket, or NULL */
};

/* A hash of the whole question, so that a ruling is never taken for another's. */
struct ruling_key {
    unsigned char bytes[32];
};

/* Zeroed is empty. When it is full, the oldest makes way. */
struct rulings {
    struct table by_key;
};

/* A new release may have another hook, so each has its own rulings. */
struct ruling_key ruling_key_of(uint32_t release, const char *question);

/* NULL if there is none, or its time is up. It lasts until the next rulings_keep. */
const struct ruling *rulings_find(const struct rulings *rulings, const struct ruling_key *key,
                                  int64_t now_ms);
void rulings_keep(struct rulings *rulings, const struct ruling_key *key,
                  const struct ruling *ruling, int64_t until_ms);
void rulings_fini(struct rulings *rulings);
