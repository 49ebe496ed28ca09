#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/progress.h"
#include "cli/project.h"
#include "cli/remote.h"
#include "cli/terminal.h"

static bool upload(struct remote *remote, const struct project *project,
                   struct upload_result *build, struct error *err)
{
    struct progress progress;
    struct upload_progress callbacks = progress_init(&progress);
    bool is_sent = build_upload(remote->client, project->folder, &callbacks, build, err);
    progress_fini(&progress);
    if (is_sent)
        terminal_say(stderr, "The build has %" PRIu64 " file%s, %s; %s had to be sent.",
                     build->file_count, build->file_count == 1 ? "" : "s",
                     size_text(build->size_bytes).text, size_text(build->sent_bytes).text);
    return is_sent;
}

static bool has_state(const struct remote *remote, const char *state)
{
    return text_equal(json_get_string(remote->body, "state", NULL), state);
}

/* Leaves the release in remote->body, no longer proving. */
static bool prove(struct remote *remote, const struct project *project, const char *build,
                  struct error *err)
{
    auto_buffer struct buffer body = {0};
    json_open_object(&body, NULL);
    json_put_string(&body, "build", build);
    json_put_string(&body, "manifest", project->manifest->source);
    json_put_string(&body, "manifest_name", basename(project->manifest_path));
    json_close_object(&body);

    const char *app = project->manifest->app;
    const char *releases = remote_app_path(remote, app, "/releases");
    int wait_seconds = REMOTE_WAIT_MS / SECOND_MS;
    terminal_say(stderr, "Starting a trial server of %s...", app);
    if (!remote_call(remote, "POST",
                     arena_format(remote->arena, "%s?wait=%d", releases, wait_seconds), body.data,
                     err))
        return false;

    int64_t number = json_get_int(remote->body, "number", 0);
    const char *path =
        arena_format(remote->arena, "%s/%" PRId64 "?wait=%d", releases, number, wait_seconds);
    while (has_state(remote, "proving")) {
        terminal_say(stderr, "Still waiting for release %" PRId64 " to be ready...", number);
        if (!remote_poll(remote, path, err))
            return error_wrap(err, "release %" PRId64 " may yet go live (see `lodge releases %s`)",
                              number, app);
    }
    const json_t *failure = json_object_get(remote->body, "failure");
    return !has_state(remote, "failed") ||
           error_set(err, "release %" PRId64 " did not start: %s", number,
                     json_get_string(failure, "message", "no reason was given"));
}

/* The matcher repeats the manifest's warnings, under the file's bare name. */
static void print_new_warnings(const json_t *release, const struct manifest *manifest)
{
    size_t index;
    const json_t *warning;
    json_array_foreach (json_object_get(release, "warnings"), index, warning) {
        const char *text = json_string_value(warning);
        bool is_new = text != NULL;
        for (size_t i = 0; is_new && i < manifest->warning_count; i++)
            is_new = !text_ends_with(manifest->warnings[i], text);
        if (is_new)
            terminal_warn("%s", text);
    }
}

static enum outcome run(struct invocation *invocation, struct error *err)
{
    auto_project struct project project = {0};
    auto_remote struct remote remote = {0};
    struct upload_result build;
    if (!project_open(&project, &invocation->arena, invocation->operands[0], err) ||
        !remote_open(&remote, invocation, err))
        return OUTCOME_FAILED;
    /* Packing may take minutes, so learn of a wrong address or token first. */
    if (!remote_call(&remote, "GET", "/v1/regions?limit=1", NULL, err) &&
        remote.reply.status != 403)
        return remote_fail(&remote);
    if (!upload(&remote, &project, &build, err))
        return OUTCOME_FAILED;
    if (!prove(&remote, &project, build.build, err))
        return remote_fail(&remote);

    print_new_warnings(remote.body, project.manifest);
    if (remote_print_json(&remote))
        return OUTCOME_DONE;
    const char *app = project.manifest->app;
    int64_t number = json_get_int(remote.body, "number", 0);
    if (has_state(&remote, "live"))
        terminal_say(stdout, "Release %" PRId64 " of %s is live. Make a room: lodge room create %s",
                     number, app, app);
    else
        terminal_say(stdout, "Release %" PRId64 " of %s started, but another has since gone live.",
                     number, app);
    return OUTCOME_DONE;
}

const struct command deploy_command = {"deploy",
                                       {"[DIR]"},
                                       "Upload a game, prove that it starts, and make it live",
                                       json_only_flags,
                                       run};
