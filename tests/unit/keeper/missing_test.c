#include "unit/test.h"

#include <sys/stat.h>

#include "keeper/command/missing.h"
#include "unit/keeper/folder.h"

static void missing_command_gets_the_best_guess(void **state)
{
    static const char *const files[] = {"Arena.x86_64", "server", "bin/lobby", "Match.exe"};
    static const char *const cases[][2] = {
        {"./sevrer", "not found in the build; did you mean `./server`?"},
        {"./arena.x86_64", "`./Arena.x86_64`? Letter case matters"},
        {"./BIN/lobby", "`./bin/lobby`? Letter case matters"},
        {"/server", "`./server`? A path in the build starts with ./"},
        {"lobby", "not found in the build or on PATH; did you mean `./bin/lobby`?"},
        {".\\server", "did you mean `./server`?"},
        {"./Arena", "did you mean `./Arena.x86_64`?"},
        {"./Match", "`./Match.exe`, which is for Windows"},
        {"./sleep", "did you mean `sleep`?"},
        {"./latest", "is a link to `gone`, which was not found"},
    };
    assert_int_equal(mkdir("bin", 0700), 0);
    assert_int_equal(symlink("gone", "latest"), 0);
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        assert_int_equal(mknod(files[i], S_IFREG | 0600, 0), 0);

    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct error err;
        assert_false(missing_explain(cases[i][0], "/usr/bin:/bin", &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static void command_like_nothing_gets_no_guess(void **state)
{
    struct error err;
    assert_false(missing_explain("./quux-zyzzy", "/usr/bin:/bin", &err));
    assert_string_equal(err.message, "the command `./quux-zyzzy` was not found in the build");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_command_gets_the_best_guess),
        cmocka_unit_test(command_like_nothing_gets_no_guess),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
