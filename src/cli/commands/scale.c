#include "base/json_writer.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "model/manifest/manifest.h"
#include "model/warm_rule.h"

static void cell_start_time(struct buffer *cell, const json_t *pool)
{
    int64_t start_ms = json_get_int(pool, "start_ms", -1);
    if (start_ms >= 0)
        buffer_append_text(cell, duration_text(start_ms).text);
}

static void cell_override_region(struct buffer *cell, const json_t *override)
{
    buffer_append_text(cell, json_get_string(override, "region", "(all)"));
}

static const struct column override_columns[] = {
    {"PROFILE", "profile"},
    {"REGION", NULL, cell_override_region},
    {"WARM", "warm"},
    {0},
};

static const struct column pool_columns[] = {
    {"RELEASE", "release"},
    {"PROFILE", "profile"},
    {"REGION", "region"},
    {"WARM", "warm"},
    {"TARGET", "target"},
    {"IDLE", "idle"},
    {"STARTING", "starting"},
    {"BUSY", "busy"},
    {"START TIME", NULL, cell_start_time},
    {"FAILING", "failing"},
    {0},
};

static void print_scale(const json_t *scale)
{
    const json_t *pools = json_object_get(scale, "pools");
    const json_t *overrides = json_object_get(scale, "overrides");
    if (json_array_size(pools) == 0)
        puts("There are no pools of servers.");
    else
        columns_print(stdout, pool_columns, pools);
    if (json_array_size(overrides) == 0) {
        puts("\nNothing overrides the manifest's `warm`.");
        return;
    }
    puts("\nThese override the manifest's `warm`, until --reset:");
    columns_print(stdout, override_columns, overrides);
}

static void write_change(struct buffer *body, const struct invocation *invocation,
                         struct warm_rule rule)
{
    json_open_object(body, NULL);
    if (flag_is_given(invocation, "reset"))
        json_put_null(body, "warm");
    else if (rule.kind == WARM_COUNT)
        json_put_int(body, "warm", rule.amount);
    else
        json_put_string(body, "warm", warm_rule_text(rule).text);
    if (flag_is_given(invocation, "region"))
        json_put_string(body, "region", flag_text(invocation, "region"));
    if (flag_is_given(invocation, "profile"))
        json_put_string(body, "profile", flag_text(invocation, "profile"));
    json_close_object(body);
}

static void print_change(const struct invocation *invocation, struct warm_rule rule)
{
    const char *region = flag_text(invocation, "region");
    auto_free char *pools = string_format(
        "%s (profile %s, %s%s)", invocation->operands[0], flag_text(invocation, "profile"),
        region == NULL ? "all regions" : "region ", region == NULL ? "" : region);
    if (flag_is_given(invocation, "reset"))
        terminal_say(stdout, "The override of `warm` for %s is gone.", pools);
    else
        terminal_say(stdout, "`warm` for %s is %s, whatever the manifest says, until --reset.",
                     pools, warm_rule_text(rule).text);
}

static bool read_rule(const struct invocation *invocation, struct warm_rule *rule,
                      struct error *err)
{
    const char *warm = invocation->operands[1];
    if (flag_is_given(invocation, "reset"))
        return warm == NULL || error_set(err, "--reset takes no WARM");
    if (warm != NULL)
        return warm_rule_parse(rule, warm, err);
    return (!flag_is_given(invocation, "region") && !flag_is_given(invocation, "profile")) ||
           error_set(err, "--region and --profile go with WARM or --reset");
}

static enum outcome run(struct invocation *invocation, struct error *err)
{
    struct warm_rule rule = {0};
    if (!read_rule(invocation, &rule, err))
        return OUTCOME_WRONG_USAGE;
    bool is_change = invocation->operands[1] != NULL || flag_is_given(invocation, "reset");
    auto_buffer struct buffer body = {0};
    if (is_change)
        write_change(&body, invocation, rule);

    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, is_change ? "PUT" : "GET",
                     remote_app_path(&remote, invocation->operands[0], "/scale"), body.data, err))
        return remote_fail(&remote);
    if (remote_print_json(&remote))
        return OUTCOME_DONE;
    if (is_change)
        print_change(invocation, rule);
    else
        print_scale(remote.body);
    return OUTCOME_DONE;
}

static const struct flag flags[] = {
    {"region", "NAME", "only this region (default: all)"},
    {"profile", "NAME", "which of the manifest's profiles", DEFAULT_PROFILE},
    {"reset", NULL, "remove the override, in place of giving WARM"},
    JSON_FLAG,
    {0},
};

const struct command scale_command = {
    "scale", {"APP", "[WARM]"}, "Show warm servers, or set them: 2, 20% or auto", flags, run};
