#include "unit/test.h"

#include <signal.h>
#include <sys/wait.h>

#include "keeper/verdict.h"

#define NO_LIBRARY "./game: error while loading shared libraries: libsteam_api.so: cannot open\n"
#define OLD_LIBRARY "./game: /lib/libc.so.6: version `GLIBC_2.99' not found (required by ./game)\n"

static void each_way_to_end_has_its_reason_and_message(void **state)
{
    static const struct {
        int code;
        int signal;
        bool was_ready;
        enum end_reason reason;
        const char *log;
        const char *message;
    } cases[] = {
        {0, 0, true, END_FINISHED, "", "exited with status 0"},
        {3, 0, true, END_CRASHED, NO_LIBRARY, "exited with status 3"},
        {0, SIGKILL, true, END_CRASHED, "", "out of memory"},
        {0, 0, false, END_START_FAILED, "", "has to keep running"},
        {3, 0, false, END_START_FAILED, "", "status 3 before it was ready"},
        {0, SIGSEGV, false, END_START_FAILED, "", "SIGSEGV (Segmentation fault) before it"},
        {134, 0, false, END_START_FAILED, "", "its program was killed by SIGABRT"},
        {126, 0, false, END_START_FAILED, "", "not executable"},
        {127, 0, false, END_START_FAILED, "", "a command it runs was not found"},
        {127, 0, false, END_START_FAILED, NO_LIBRARY, "shared library libsteam_api.so, which"},
        {1, 0, false, END_START_FAILED, OLD_LIBRARY, "needs GLIBC_2.99, which"},
    };
    auto_arena struct arena arena = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        int status = W_EXITCODE(cases[i].code, cases[i].signal);
        struct ending ending = verdict_of_exit(&arena, status, cases[i].was_ready, cases[i].log);
        assert_contains(ending.message, cases[i].message);
        assert_int_equal(ending.reason, cases[i].reason);
        assert_int_equal(ending.has_exit_code, cases[i].signal == 0);
        assert_int_equal(ending.exit_code, cases[i].code);
        assert_int_equal(ending.signal, cases[i].signal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_end_has_its_reason_and_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
