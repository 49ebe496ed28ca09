#include "cli/commands/commands.h"
#include "cli/remote.h"

static const struct column columns[] = {
    {"APP", "name"},
    {"RELEASE", "release"},
    {"ROOMS", "rooms"},
    {"SERVERS", "servers"},
    {"CREATED", "created_at", cell_time},
    {0},
};

static const struct listing listing = {"/v1/apps", columns,
                                       "There are no apps yet; `lodge deploy` makes one."};

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return remote_print_list(invocation, &listing, err);
}

const struct command apps_command = {"apps", {0}, "List the apps", json_only_flags, run};
