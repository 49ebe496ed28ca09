/* glibc writes repetitions out, and takes exponential time over anchors and over parts that can
 * match nothing in more than one way. So a pattern is measured before regcomp sees it. What is
 * merely malformed is left for regcomp to name. */
#include "model/manifest/pattern.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

enum {
    REPEAT_MAX = 255,
    WRITTEN_OUT_MAX = 1024,
    FORKS_MAX = 8,
    GROUP_DEPTH_MAX = 16,
    /* About a tenth of a second in regcomp, at worst. */
    EFFORT_MAX = 32 * 1000 * 1000,
};

struct cost {
    size_t size;  /* with repetitions written out */
    size_t forks; /* anchors, and second ways to match nothing */
    bool may_be_empty;
};

struct scan {
    const char *at;
    struct error *err;
};

static bool measure_branches(struct scan *scan, int depth, struct cost *cost);

static bool check_cost(const struct scan *scan, const struct cost *cost)
{
    if (cost->size > WRITTEN_OUT_MAX)
        return error_set(scan->err,
                         "with its repetitions written out, the pattern is longer than the limit "
                         "of %d; use `+` or `*` in place of large counts",
                         WRITTEN_OUT_MAX);
    if (cost->forks > FORKS_MAX)
        return error_set(scan->err,
                         "the pattern has more than the limit of %d anchors and optional parts "
                         "that may be empty; simplify it",
                         FORKS_MAX);
    return true;
}

static bool refuse_escape(const struct scan *scan, char letter)
{
    if (letter == 'd' || letter == 'D')
        return error_set(scan->err, "POSIX patterns have no `\\%c`; write `[%s0-9]`", letter,
                         letter == 'D' ? "^" : "");
    if (isdigit((unsigned char)letter))
        return error_set(scan->err, "back-references such as `\\%c` are not allowed", letter);
    return error_set(scan->err,
                     "POSIX patterns have no `\\%c` here; write the character itself, or a class "
                     "such as `[[:space:]]` or `[[:alnum:]]`",
                     letter);
}

static bool skip_brackets(struct scan *scan)
{
    scan->at += *scan->at == '^';
    scan->at += *scan->at == ']';
    for (; *scan->at != '\0' && *scan->at != ']'; scan->at++) {
        char next = scan->at[1];
        if (*scan->at == '\\' && next != '\0' && strchr("dDsSwW", next) != NULL)
            return refuse_escape(scan, next);
        if (*scan->at == '[' && next != '\0' && strchr(":.=", next) != NULL) {
            const char *end = strstr(scan->at + 2, (const char[]){next, ']', '\0'});
            scan->at = end == NULL ? scan->at : end + 1;
        }
    }
    scan->at += *scan->at == ']';
    return true;
}

static bool measure_atom(struct scan *scan, int depth, struct cost *cost)
{
    static const struct cost anchor = {.size = 1, .forks = 1, .may_be_empty = true};

    char first = *scan->at++;
    *cost = first == '^' || first == '$' ? anchor : (struct cost){.size = 1};
    if (first == '[')
        return skip_brackets(scan);
    if (first == '\\' && *scan->at != '\0') {
        char letter = *scan->at++;
        if (strchr("bB<>`'", letter) != NULL)
            *cost = anchor;
        else if (isalnum((unsigned char)letter) && strchr("sSwW", letter) == NULL)
            return refuse_escape(scan, letter);
    }
    if (first != '(')
        return true;

    if (*scan->at == '?')
        return error_set(scan->err, "POSIX patterns have no `(?`; write a plain group, and "
                                    "`[Aa]` to match either case");
    if (depth == GROUP_DEPTH_MAX)
        return error_set(scan->err, "groups are nested deeper than the limit of %d",
                         GROUP_DEPTH_MAX);
    if (!measure_branches(scan, depth + 1, cost))
        return false;
    cost->size++;
    scan->at += *scan->at == ')';
    return true;
}

static size_t read_bound(struct scan *scan)
{
    size_t bound = 0;
    for (; isdigit((unsigned char)*scan->at); scan->at++)
        bound = MIN(bound * 10 + (size_t)(*scan->at - '0'), REPEAT_MAX + 1);
    return bound;
}

static bool measure_repeat(struct scan *scan, struct cost *cost)
{
    char sign = *scan->at++;
    size_t least = sign == '+';
    size_t most = 0;
    if (sign == '{') {
        least = read_bound(scan);
        scan->at += *scan->at == ',';
        most = read_bound(scan);
        if (*scan->at++ != '}')
            return error_set(scan->err, "`{` starts a count such as `{2,5}`; write `\\{` to match "
                                        "the character");
    }
    if (MAX(least, most) > REPEAT_MAX)
        return error_set(scan->err, "a repetition is above the limit of %d", REPEAT_MAX);

    if (cost->may_be_empty && sign != '?')
        return error_set(scan->err,
                         "`%c` repeats a part that may match nothing, which can take for ever; "
                         "write `(a)*` in place of `(a*)*`",
                         sign);

    size_t copies = MAX(least + 1, most);
    cost->size = cost->size * copies + 1;
    cost->forks = (cost->forks + cost->may_be_empty) * copies;
    cost->may_be_empty |= least == 0;
    return check_cost(scan, cost);
}

static bool measure_branch(struct scan *scan, int depth, struct cost *cost)
{
    *cost = (struct cost){.may_be_empty = true};
    while (*scan->at != '\0' && *scan->at != '|' && (*scan->at != ')' || depth == 0)) {
        struct cost piece;
        if (!measure_atom(scan, depth, &piece))
            return false;
        while (*scan->at != '\0' && strchr("*+?{", *scan->at) != NULL) {
            if (!measure_repeat(scan, &piece))
                return false;
        }
        cost->size += piece.size;
        cost->forks += piece.forks;
        cost->may_be_empty &= piece.may_be_empty;
    }
    return true;
}

static bool measure_branches(struct scan *scan, int depth, struct cost *cost)
{
    if (!measure_branch(scan, depth, cost))
        return false;
    while (*scan->at == '|') {
        struct cost branch;
        scan->at++;
        if (!measure_branch(scan, depth, &branch))
            return false;
        cost->size += branch.size + 1;
        cost->forks += branch.forks + (cost->may_be_empty && branch.may_be_empty);
        cost->may_be_empty |= branch.may_be_empty;
    }
    return check_cost(scan, cost);
}

bool pattern_check(const char *pattern, size_t *effort, struct error *err)
{
    if (strlen(pattern) > PATTERN_MAX_BYTES)
        return error_set(err, "the pattern is longer than the limit of %d bytes",
                         PATTERN_MAX_BYTES);
    if (strchr(pattern, '\n') != NULL)
        return error_set(err, "a pattern is matched against one line, so it cannot hold a newline");

    struct scan scan = {.at = pattern, .err = err};
    struct cost cost;
    if (!measure_branches(&scan, 0, &cost))
        return false;
    size_t weight = cost.size * (cost.forks + 1);
    *effort += weight * weight;
    if (*effort > EFFORT_MAX)
        return error_set(err,
                         "the manifest's patterns together are past the limit of what compiles "
                         "quickly; use `+` or `*` in place of large counts, and fewer anchors");

    regex_t compiled;
    int failure = regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB);
    if (failure != 0) {
        char reason[128];
        regerror(failure, &compiled, reason, sizeof(reason));
        return error_set(err,
                         "not a POSIX extended pattern (%s); put `\\` before any of ( ) [ { * + ? "
                         "that is meant as itself",
                         reason);
    }
    regfree(&compiled);
    return true;
}
