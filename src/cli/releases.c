#include "cli/releases.h"

#include <inttypes.h>
#include <string.h>

#include "base/json_writer.h"
#include "base/units.h"
#include "cli/remote.h"
#include "cli/terminal.h"

bool release_word_is_number(const char *word)
{
    return word[strspn(word, "0123456789")] == '\0';
}

bool release_number_parse(const char *word, int64_t *number, struct error *err)
{
    uint64_t value;
    if (!number_parse(word, INT32_MAX, &value) || value == 0)
        return error_set(err, "`%s` is not a release's number; `lodge releases` lists them", word);
    *number = (int64_t)value;
    return true;
}

enum outcome release_make_live(struct invocation *invocation, const char *route, int64_t number,
                               struct error *err)
{
    auto_buffer struct buffer body = {0};
    json_open_object(&body, NULL);
    if (number != 0)
        json_put_int(&body, "release", number);
    json_close_object(&body);

    const char *app = invocation->operands[0];
    auto_remote struct remote remote = {0};
    if (!remote_open(&remote, invocation, err) ||
        !remote_call(&remote, "POST", remote_app_path(&remote, app, route), body.data, err))
        return remote_fail(&remote);
    if (!remote_print_json(&remote))
        terminal_say(stdout, "Release %" PRId64 " of %s is live.",
                     json_get_int(remote.body, "number", 0), app);
    return OUTCOME_DONE;
}
