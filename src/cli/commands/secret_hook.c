#include "cli/commands/commands.h"
#include "cli/remote.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *app = invocation->operands[0];
    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, "GET", remote_app_path(&remote, app, "/hook-secret"), NULL, err))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        puts(json_get_string(remote.body, "secret", ""));
    return OUTCOME_DONE;
}

const struct command secret_hook_command = {
    "secret hook", {"APP"}, "Print the secret that signs an app's webhooks", json_only_flags, run};
