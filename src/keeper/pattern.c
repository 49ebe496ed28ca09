/* glibc tries an expression from each position in turn, so `.+ joined` takes most of a second to
 * fail on one 16 KiB line. Behind `^.*` it is tried once. That is slower on short lines, so each
 * pattern is compiled both ways. */
#include "keeper/pattern.h"

#include <string.h>

enum {
    FLAGS = REG_EXTENDED | REG_NOSUB,
    LONG_LINE_BYTES = 256,
};

/* One more group in front would renumber these. */
static bool has_back_reference(const char *source)
{
    for (const char *at = strchr(source, '\\'); at != NULL; at = strchr(at + 1, '\\')) {
        if (at[1] >= '1' && at[1] <= '9')
            return true;
    }
    return false;
}

bool pattern_init(struct pattern *pattern, const char *source, struct error *err)
{
    *pattern = (struct pattern){0};
    if (source == NULL)
        return true;
    if (regcomp(&pattern->plain, source, FLAGS) != 0)
        return error_set(err, "`%s` is not a POSIX extended regular expression", source);
    pattern->is_set = true;

    auto_free char *anchored = string_format("^.*(%s)", source);
    pattern->has_one_pass =
        !has_back_reference(source) && regcomp(&pattern->one_pass, anchored, FLAGS) == 0;
    return true;
}

static bool matches_text(const struct pattern *pattern, const char *text)
{
    bool is_long = pattern->has_one_pass && strlen(text) > LONG_LINE_BYTES;
    return regexec(is_long ? &pattern->one_pass : &pattern->plain, text, 0, NULL, 0) == 0;
}

bool pattern_matches(const struct pattern *pattern, const struct line *line)
{
    return pattern->is_set && (matches_text(pattern, line->text) ||
                               (line->whole != line->text && matches_text(pattern, line->whole)));
}

void pattern_fini(struct pattern *pattern)
{
    if (pattern->is_set)
        regfree(&pattern->plain);
    if (pattern->has_one_pass)
        regfree(&pattern->one_pass);
    *pattern = (struct pattern){0};
}
