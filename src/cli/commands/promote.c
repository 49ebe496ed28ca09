#include "cli/commands/commands.h"
#include "cli/releases.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *release = invocation->operands[1];
    int64_t number = 0;
    if (release != NULL && !release_number_parse(release, &number, err))
        return OUTCOME_WRONG_USAGE;
    return release_make_live(invocation, "/promote", number, err);
}

const struct command promote_command = {
    "promote", {"APP", "[RELEASE]"}, "Make the canary, or a release, live", json_only_flags, run};
