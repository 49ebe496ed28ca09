/* How many warm servers to keep, as a manifest and `lodge scale` write it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum warm_kind {
    WARM_COUNT,
    WARM_SHARE, /* of the busy servers, rounded up */
    WARM_AUTO,  /* from the arrival rate and the start time */
};

/* Zeroed is none. */
struct warm_rule {
    enum warm_kind kind;
    uint32_t amount; /* a count, or a percentage */
};

struct warm_text {
    char text[16];
};

/* "2", "20%" or "auto". */
bool warm_rule_parse(struct warm_rule *rule, const char *text, struct error *err);
struct warm_text warm_rule_text(struct warm_rule rule);

static inline bool warm_rule_is_none(struct warm_rule rule)
{
    return rule.kind != WARM_AUTO && rule.amount == 0;
}
