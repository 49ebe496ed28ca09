#include "cli/commands/commands.h"
#include "cli/remote.h"

enum {
    SHORT_BUILD_LENGTH = 12,
};

static void cell_build(struct buffer *cell, const json_t *value)
{
    cell_plain(cell, value);
    buffer_truncate(cell, MIN(cell->length, SHORT_BUILD_LENGTH));
}

static const struct column columns[] = {
    {"RELEASE", "number"},
    {"STATE", "state"},
    {"BUILD", "build", cell_build},
    {"CREATED", "created_at", cell_time},
    {"FAILURE", "failure", cell_ending},
    {0},
};

static const struct listing listing = {"/releases", columns, "There are no releases yet."};

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return remote_print_list(invocation, &listing, err);
}

const struct command releases_command = {
    "releases", {"APP"}, "List an app's releases, newest first", json_only_flags, run};
