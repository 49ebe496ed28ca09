#include <inttypes.h>

#include "cli/commands/commands.h"
#include "cli/releases.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "model/names.h"

/* Leaves `number` alone for --delete. */
static bool read_release(const struct invocation *invocation, int64_t *number, struct error *err)
{
    const char *release = invocation->operands[2];
    if (flag_is_given(invocation, "delete"))
        return release == NULL || error_set(err, "--delete takes no RELEASE");
    if (release == NULL)
        return error_set(err, "RELEASE is missing; give its number, or --delete");
    return release_number_parse(release, number, err);
}

static enum outcome run(struct invocation *invocation, struct error *err)
{
    const char *app = invocation->operands[0];
    const char *tag = invocation->operands[1];
    int64_t number = 0;
    if (!tag_name_check(tag, err) || !read_release(invocation, &number, err))
        return OUTCOME_WRONG_USAGE;

    struct arena *arena = &invocation->arena;
    const char *body =
        number == 0 ? NULL : arena_format(arena, "{\"release\":%" PRId64 "}", number);
    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, number == 0 ? "DELETE" : "PUT",
                     remote_app_path(&remote, app, arena_format(arena, "/tags/%s", tag)), body,
                     err))
        return remote_fail(&remote);
    if (remote_print_json(&remote))
        return OUTCOME_DONE;
    if (number == 0)
        terminal_say(stdout, "The app %s has no tag %s now.", app, tag);
    else
        terminal_say(stdout, "Release %" PRId64 " of %s is tagged %s.", number, app, tag);
    return OUTCOME_DONE;
}

static const struct flag flags[] = {
    {"delete", NULL, "remove the tag"},
    JSON_FLAG,
    {0},
};

const struct command tag_command = {
    "tag", {"APP", "TAG", "[RELEASE]"}, "Name a release, and keep it serving", flags, run};
