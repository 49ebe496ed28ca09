#include "cli/commands/commands.h"
#include "cli/remote.h"

static const struct column columns[] = {
    {"SECRET", "name"},
    {"UPDATED", "updated_at", cell_time},
    {0},
};

static const struct listing listing = {"/secrets", columns, "There are no secrets."};

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return remote_print_list(invocation, &listing, err);
}

const struct command secret_list_command = {
    "secret list", {"APP"}, "List the names of an app's secrets", json_only_flags, run};
