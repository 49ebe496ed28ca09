#include "base/text.h"
#include "files/ignore.h"
#include "unit/files/fixture.h"

/* A path that ends in "/" is a folder. */
static bool is_ignored(const char *folder, const char *rules, size_t length, const char *path)
{
    struct error err;
    struct ignore ignore;
    ignore_init(&ignore);
    assert_succeeds(ignore_add(&ignore, folder, rules, length, &err));
    bool is_folder = text_ends_with(path, "/");
    auto_free char *bare = string_copy_bytes(path, strlen(path) - is_folder);
    bool matches = ignore_matches(&ignore, bare, is_folder);
    ignore_fini(&ignore);
    return matches;
}

static void rules_mean_what_they_do_to_git(void **state)
{
    static const struct {
        const char *rules, *ignored, *kept;
    } cases[] = {
        {"*.log", "a/b/c.log", "a.logs"},
        {"/top", "top", "a/top"},
        {"a/b", "a/b", "x/a/b"},
        {"a/*.c", "a/x.c", "a/b/x.c"},
        {"cache/", "a/cache/", "a/cache"},
        {"**/tmp", "tmp", "tmpx"},
        {"**/a/b", "x/a/a/b", "x/a/c/b"},
        {"a/**", "a/b/c", "a/"},
        {"a/**/z", "a/z", "b/a/z"},
        {"a/**/m/**/z", "a/1/m/m/2/z", "a/1/2/z"},
        {"a**b", "axb", "a/b"},
        {"*.log\n!keep.log", "a.log", "x/keep.log"},
        {"!a\na\nb\n!b", "a", "b"},
        {"f?.[a-c]", "f1.b", "f1.d"},
        {"[!x]y", "ay", "xy"},
        {"*", ".hidden", "Lodge.yml"},
        {"# note\n\\#real", "#real", "# note"},
        {"\\!bang", "!bang", "bang"},
        {"pad  \n\n!\n/", "pad", "pad  "},
        {"pad\\ ", "pad ", "pad"},
        {"\xef\xbb\xbfone\r\ntwo\r\n", "one", "two\r"},
        {"one\r\ntwo/\r\n", "two/", "two"},
        {"", "sub/.git/", ".gitignore"},
        {"!.git", "a/._icon", ".git/"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const char *rules = cases[i].rules;
        if (!is_ignored("", rules, strlen(rules), cases[i].ignored))
            fail_msg("\"%s\" keeps %s", rules, cases[i].ignored);
        if (is_ignored("", rules, strlen(rules), cases[i].kept))
            fail_msg("\"%s\" ignores %s", rules, cases[i].kept);
    }
}

static void a_file_in_a_subfolder_speaks_for_that_folder(void **state)
{
    assert_true(is_ignored("maps", "/old", 4, "maps/old"));
    assert_false(is_ignored("maps", "/old", 4, "maps/a/old"));
    assert_false(is_ignored("maps", "old", 3, "old"));
    assert_false(is_ignored("maps", "old", 3, "maps2/old"));
}

static void a_file_written_by_powershell_works(void **state)
{
    static const char wide[] = "\xff\xfex\0\r\0\n\0";
    assert_true(is_ignored("", wide, sizeof(wide) - 1, "x"));
}

static void too_many_rules_are_refused(void **state)
{
    auto_buffer struct buffer rules = {0};
    for (int i = 0; i <= IGNORE_MAX_RULES; i++)
        buffer_format(&rules, "%d\n", i);
    struct error err;
    struct ignore ignore;
    ignore_init(&ignore);
    assert_false(ignore_add(&ignore, "", rules.data, rules.length, &err));
    assert_contains(err.message, "limit of 10000 rules");
    ignore_fini(&ignore);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_mean_what_they_do_to_git),
        cmocka_unit_test(a_file_in_a_subfolder_speaks_for_that_folder),
        cmocka_unit_test(a_file_written_by_powershell_works),
        cmocka_unit_test(too_many_rules_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
