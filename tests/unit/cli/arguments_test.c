#include "cli/addresses.h"
#include "cli/arguments.h"
#include "unit/test.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define auto_invocation __attribute__((cleanup(invocation_fini)))

static enum outcome run(struct invocation *invocation, struct error *err)
{
    return OUTCOME_DONE;
}

static const struct flag make_flags[] = {
    {"region", "NAME", "", "local"},
    {"label", "KEY=VALUE", "", .rule = FLAG_REPEATS},
    {"wait", "DURATION", "", .rule = FLAG_MAY_LACK_NUMBER},
    {"follow", NULL, "", .letter = 'f'},
    {0},
};
static const struct flag deploy_flags[] = {{"scope", "SCOPE", "", .rule = FLAG_REQUIRED}, {0}};
static const struct command make = {"room create", {"APP", "[NAME]"}, "", make_flags, run};
static const struct command deploy = {"deploy", {0}, "", deploy_flags, run};
static const struct command *const commands[] = {&make, &deploy, NULL};

static void parse(struct invocation *invocation, const char *const *words, enum request expected)
{
    struct error err;
    assert_int_equal(arguments_parse(invocation, commands, words, &err), expected);
}

static void flags_and_operands_come_in_any_order(void **state)
{
    auto_invocation struct invocation given = {0};
    parse(&given, WORDS("room", "create", "--label=a=b", "arena", "-f", "--label", "-c=d", "x"),
          REQUEST_RUN);
    assert_ptr_equal(given.command, &make);
    assert_string_equal(given.operands[0], "arena");
    assert_string_equal(given.operands[1], "x");
    assert_string_equal(given.flags[0].value, "a=b");
    assert_string_equal(given.flags[2].value, "-c=d");
    assert_true(flag_is_given(&given, "follow"));
    assert_false(flag_is_given(&given, "region"));
    assert_string_equal(flag_text(&given, "region"), "local");
}

static void after_two_dashes_every_word_is_an_operand(void **state)
{
    auto_invocation struct invocation given = {0};
    parse(&given, WORDS("room", "create", "--", "--help", "--"), REQUEST_RUN);
    assert_string_equal(given.operands[0], "--help");
    assert_string_equal(given.operands[1], "--");
}

static void optional_number_does_not_swallow_a_name(void **state)
{
    auto_invocation struct invocation bare = {0};
    auto_invocation struct invocation timed = {0};
    parse(&bare, WORDS("room", "create", "--wait", "arena"), REQUEST_RUN);
    parse(&timed, WORDS("room", "create", "--wait", "5s", "arena"), REQUEST_RUN);
    assert_string_equal(flag_text(&bare, "wait"), "");
    assert_string_equal(flag_text(&timed, "wait"), "5s");
}

static void help_wins_over_mistakes(void **state)
{
    const struct {
        const char *const *words;
        const struct command *about;
    } cases[] = {
        {WORDS("--help"), NULL},
        {WORDS("room", "-h"), NULL},
        {WORDS("help", "deploy"), &deploy},
        {WORDS("room", "create", "--wrong", "--help"), &make},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        auto_invocation struct invocation given = {0};
        parse(&given, cases[i].words, REQUEST_HELP);
        assert_ptr_equal(given.command, cases[i].about);
    }
}

static void wrong_usage_is_named_with_a_suggestion(void **state)
{
    const struct {
        const char *const *words;
        const char *part;
    } cases[] = {
        {WORDS("deplyo"), "did you mean `deploy`?"},
        {WORDS("room", "craete"), "did you mean `room create`?"},
        {WORDS("rooms", "create"), "did you mean `room create`?"},
        {WORDS("room"), "one of `room create`"},
        {WORDS("--json", "deploy"), "the command comes first"},
        {WORDS("deploy"), "--scope SCOPE is missing"},
        {WORDS("deploy", "--scop=a"), "did you mean `--scope`?"},
        {WORDS("deploy", "-scope"), "did you mean `--scope`?"},
        {WORDS("deploy", "-x"), "no flag `-x`"},
        {WORDS("deploy", "--scope"), "needs a value"},
        {WORDS("deploy", "--scope", "--other"), "needs a value"},
        {WORDS("deploy", "--scope=a", "--scope=b"), "given twice"},
        {WORDS("room", "create"), "APP is missing"},
        {WORDS("room", "create", ""), "APP is empty"},
        {WORDS("room", "create", "a", "b", "c"), "`c` is one word too many"},
        {WORDS("room", "create", "a", "--follow=no"), "takes no value"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        auto_invocation struct invocation given = {0};
        struct error err;
        assert_int_equal(arguments_parse(&given, commands, cases[i].words, &err), REQUEST_MISTAKEN);
        assert_contains(err.message, cases[i].part);
    }
}

static void port_range_is_two_ordered_ports_or_one(void **state)
{
    uint16_t first;
    uint16_t last;
    struct error err;
    assert_true(port_range_parse("20000-65535", &first, &last, &err));
    assert_true(first == 20000 && last == 65535);
    assert_true(port_range_parse("7777", &first, &last, &err));
    assert_true(first == 7777 && last == 7777);

    static const char *const wrong[] = {"", "0-5", "9-8", "1-65536", "1-", "-1", "1-2-3", "a"};
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        assert_false(port_range_parse(wrong[i], &first, &last, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_operands_come_in_any_order),
        cmocka_unit_test(after_two_dashes_every_word_is_an_operand),
        cmocka_unit_test(optional_number_does_not_swallow_a_name),
        cmocka_unit_test(help_wins_over_mistakes),
        cmocka_unit_test(wrong_usage_is_named_with_a_suggestion),
        cmocka_unit_test(port_range_is_two_ordered_ports_or_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
