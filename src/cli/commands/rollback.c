#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"

static enum outcome run(struct invocation *invocation, struct error *err)
{
    int64_t number = 0;
    if (!flag_number(invocation, "to", &number, err))
        return OUTCOME_WRONG_USAGE;
    auto_buffer struct buffer body = {0};
    json_open_object(&body, NULL);
    if (number != 0)
        json_put_int(&body, "release", number);
    json_close_object(&body);

    const char *app = invocation->operands[0];
    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, "POST", remote_app_path(&remote, app, "/rollback"), body.data, err))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        terminal_say(stdout, "Release %" PRId64 " of %s is live.",
                     json_get_int(remote.body, "number", 0), app);
    return OUTCOME_DONE;
}

static const struct flag flags[] = {
    {"to", "N", "the release to make live (default: the one that was live before)"},
    JSON_FLAG,
    {0},
};

const struct command rollback_command = {
    "rollback", {"APP"}, "Make an earlier release live again", flags, run};
