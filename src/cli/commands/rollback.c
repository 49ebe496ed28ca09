#include "cli/commands/commands.h"
#include "cli/releases.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    int64_t number = 0;
    if (!flag_number(invocation, "to", &number, err))
        return OUTCOME_WRONG_USAGE;
    return release_make_live(invocation, "/rollback", number, err);
}

static const struct flag flags[] = {
    {"to", "N", "the release to make live (default: the one that was live before)"},
    JSON_FLAG,
    {0},
};

const struct command rollback_command = {
    "rollback", {"APP"}, "Make an earlier release live, or withdraw the canary", flags, run};
