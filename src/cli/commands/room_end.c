#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *name = invocation->operands[1];
    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err))
        return OUTCOME_FAILED;

    /* The DELETE has no answer to print, so --json shows the room as it is now. */
    const char *path = remote_room_path(&remote, invocation->operands[0], name, "");
    if (!remote_call(&remote, "DELETE", path, NULL, err) ||
        (remote.prints_json && !remote_call(&remote, "GET", path, NULL, err)))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        terminal_say(stdout, "Room %s has ended.", name);
    return OUTCOME_DONE;
}

const struct command room_end_command = {
    "room end", {"APP", "NAME"}, "End a room, and stop its server", json_only_flags, run};
