#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "model/names.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *app = invocation->operands[0];
    const char *name = invocation->operands[1];
    if (!name_check("secret", name, err))
        return OUTCOME_WRONG_USAGE;

    auto_remote struct remote remote = {0};
    const char *rest = arena_format(&invocation->arena, "/secrets/%s", name);
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, "DELETE", remote_app_path(&remote, app, rest), NULL, err))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        terminal_say(stdout, "The app %s has no secret %s now.", app, name);
    return OUTCOME_DONE;
}

const struct command secret_delete_command = {
    "secret delete", {"APP", "NAME"}, "Delete a secret", json_only_flags, run};
