#include "model/manifest/pattern.h"
#include "unit/test.h"

static void patterns_for_real_logs_are_accepted(void **state)
{
    static const char *const patterns[] = {
        "player has entered the game",
        "^\\[[0-9:]+\\] (.*)? joins game\\.$",
        "\\bport\\s+\\w+",
        "([0-9]{1,3}\\.){3}[0-9]{1,3}",
        "[]{[:alpha:]\\]+ :-)",
        "left|timed out|(was )?kicked",
        "[0-9a-f]{64}",
    };
    for (size_t i = 0; i < ARRAY_LENGTH(patterns); i++) {
        struct error err;
        if (!pattern_check(patterns[i], &(size_t){0}, &err))
            fail_msg("%s: %s", patterns[i], err.message);
    }
}

static void foreign_broken_and_costly_patterns_are_refused(void **state)
{
    static const char *const refusals[][2] = {
        {"\\d+", "write `[0-9]`"},
        {"[\\d.]", "write `[0-9]`"},
        {"a\\tb", "no `\\t`"},
        {"(?i)a", "no `(?`"},
        {"(a)\\1", "back-references"},
        {"(a", "not a POSIX extended pattern"},
        {"[a", "not a POSIX extended pattern"},
        {"{\"a\"", "not a POSIX extended pattern"},
        {"a{", "write `\\{`"},
        {"a\nb", "newline"},
        {"a{256}", "limit of 255"},
        {"((a{99}){99}){99}", "limit of 1024"},
        {"a++++++++++++", "limit of 1024"},
        {"(a*){20}", "may match nothing"},
        {"([a-z]a?*|(\\B|\\b)*a?+)*", "may match nothing"},
        {"(a(\\b|\\B)){9}", "limit of 8"},
        {"(((((((((((((((((a)))))))))))))))))", "limit of 16"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
        struct error err;
        assert_false(pattern_check(refusals[i][0], &(size_t){0}, &err));
        assert_contains(err.message, refusals[i][1]);
    }
}

static void patterns_that_pass_alone_are_bounded_together(void **state)
{
    static const char heavy[] = "^\\b.{0,255}.{0,255}.{0,255}\\b$";
    struct error err;
    size_t effort = 0;
    assert_true(pattern_check(heavy, &effort, &err));
    assert_true(pattern_check(heavy, &effort, &err));
    assert_false(pattern_check(heavy, &effort, &err));
    assert_contains(err.message, "patterns together");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_for_real_logs_are_accepted),
        cmocka_unit_test(foreign_broken_and_costly_patterns_are_refused),
        cmocka_unit_test(patterns_that_pass_alone_are_bounded_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
