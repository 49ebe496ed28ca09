#include "model/warm_rule.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"

enum {
    MAX_COUNT = 1000 * 1000,
    MAX_PERCENT = 1000,
};

bool warm_rule_parse(struct warm_rule *rule, const char *text, struct error *err)
{
    if (strcasecmp(text, "auto") == 0) {
        *rule = (struct warm_rule){.kind = WARM_AUTO};
        return true;
    }
    size_t length = strcspn(text, " %");
    const char *rest = text + length + strspn(text + length, " ");
    bool is_share = text_equal(rest, "%");
    auto_free char *digits = string_copy_bytes(text, length);
    uint64_t amount;
    if ((!is_share && *rest != '\0') ||
        !number_parse(digits, is_share ? MAX_PERCENT : MAX_COUNT, &amount))
        return error_set(err,
                         "`%s` is not a number of warm servers; write a count up to %d, a share "
                         "of the busy ones up to %d%%, or auto",
                         text, MAX_COUNT, MAX_PERCENT);
    *rule = (struct warm_rule){is_share ? WARM_SHARE : WARM_COUNT, (uint32_t)amount};
    return true;
}

struct warm_text warm_rule_text(struct warm_rule rule)
{
    struct warm_text out = {"auto"};
    if (rule.kind != WARM_AUTO)
        snprintf(out.text, sizeof(out.text), "%u%s", rule.amount,
                 rule.kind == WARM_SHARE ? "%" : "");
    return out;
}
