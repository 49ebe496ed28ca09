#include "unit/test.h"

#include "keeper/stop.h"

static void game_gets_its_whole_grace(void **state)
{
    struct stop stop = {0};

    assert_int_equal(stop_tick(&stop, 4000), STOP_DO_NOTHING);
    assert_int_equal(stop_request(&stop, 5000, 2000), STOP_DO_ASK);
    assert_int_equal(stop_tick(&stop, 6999), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 7000), STOP_DO_KILL);
}

static void second_request_changes_nothing(void **state)
{
    struct stop stop = {0};

    assert_int_equal(stop_request(&stop, 5000, 2000), STOP_DO_ASK);
    assert_int_equal(stop_request(&stop, 6000, 2000), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 7000), STOP_DO_KILL);
}

static void children_of_a_script_keep_the_grace_that_is_left(void **state)
{
    struct stop stop = {0};

    assert_int_equal(stop_request(&stop, 5000, 2000), STOP_DO_ASK);
    assert_int_equal(stop_leftovers(&stop, 5500, 2000), STOP_DO_SIGNAL_REST);
    assert_int_equal(stop_tick(&stop, 6999), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 7000), STOP_DO_KILL);
}

static void children_of_a_crashed_game_get_a_whole_grace(void **state)
{
    struct stop stop = {0};

    assert_int_equal(stop_leftovers(&stop, 5000, 2000), STOP_DO_SIGNAL_REST);
    assert_int_equal(stop_request(&stop, 5001, 2000), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 6999), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 7000), STOP_DO_KILL);
}

static void killing_goes_on_while_any_process_is_left(void **state)
{
    struct stop stop = {0};

    assert_int_equal(stop_request(&stop, 5000, 0), STOP_DO_ASK);
    assert_int_equal(stop_tick(&stop, 5000), STOP_DO_KILL);
    assert_int_equal(stop_leftovers(&stop, 5001, 2000), STOP_DO_KILL);
    assert_int_equal(stop_tick(&stop, 5002), STOP_DO_NOTHING);
    assert_int_equal(stop_tick(&stop, 5000 + STOP_KILL_AGAIN_MS), STOP_DO_KILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(game_gets_its_whole_grace),
        cmocka_unit_test(second_request_changes_nothing),
        cmocka_unit_test(children_of_a_script_keep_the_grace_that_is_left),
        cmocka_unit_test(children_of_a_crashed_game_get_a_whole_grace),
        cmocka_unit_test(killing_goes_on_while_any_process_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
