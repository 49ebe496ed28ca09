#include "unit/test.h"

#include "keeper/health.h"

static void silence_lasts_its_whole_timeout(void **state)
{
    struct silence silence = silence_begin(4000, 1000);
    assert_false(silence_tick(&silence, 2000));
    assert_false(silence_tick(&silence, 3000));
    assert_false(silence_tick(&silence, 4000));
    assert_false(silence_tick(&silence, 4999));
    assert_true(silence_tick(&silence, 5000));
}

static void time_in_which_the_keeper_did_not_run_is_not_counted(void **state)
{
    struct silence silence = silence_begin(4000, 0);
    assert_false(silence_tick(&silence, 1000));
    assert_false(silence_tick(&silence, 2000));
    assert_false(silence_tick(&silence, 3000));
    assert_false(silence_tick(&silence, 60000));
    assert_int_equal(silence.due_ms, 61000);
    assert_true(silence_tick(&silence, 61000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silence_lasts_its_whole_timeout),
        cmocka_unit_test(time_in_which_the_keeper_did_not_run_is_not_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
