#include "unit/test.h"

#include "matcher/api/exposition.h"
#include "matcher/events/damper.h"

enum {
    HOLD_MS = 100,
};

static void assert_told(struct damper *damper, int64_t now_ms, size_t wanted_count,
                        size_t told_count, int64_t due_ms)
{
    struct fleet fleet = {.wanted_count = wanted_count};
    assert_int_equal(damper_apply(damper, &fleet, now_ms, HOLD_MS), due_ms);
    assert_int_equal(fleet.wanted_count, told_count);
}

static void each_step_of_a_fall_is_held_for_its_own_time(void **state)
{
    struct damper damper = {0};
    assert_told(&damper, 0, 5, 5, NEVER);
    assert_told(&damper, 10, 3, 5, 110);
    assert_told(&damper, 50, 1, 5, 110);
    assert_told(&damper, 110, 1, 3, 150);
    assert_told(&damper, 120, 2, 3, 150);
    assert_told(&damper, 130, 1, 3, 150);
    assert_told(&damper, 150, 1, 2, 230);
    assert_told(&damper, 160, 9, 9, NEVER);
    damper_fini(&damper);
}

static bool is_told_to_go(struct damper *damper, int64_t now_ms, bool can_go)
{
    struct cluster cluster = {.row.key = 7};
    struct machine machine = {.cluster = &cluster, .can_go = can_go};
    struct fleet fleet = {.machines = &machine, .machine_count = 1, .wanted_count = 1};
    damper_apply(damper, &fleet, now_ms, HOLD_MS);
    return machine.can_go;
}

static void a_machine_goes_only_after_an_unbroken_hold(void **state)
{
    struct damper damper = {0};
    assert_false(is_told_to_go(&damper, 0, true));
    assert_false(is_told_to_go(&damper, 90, false));
    assert_false(is_told_to_go(&damper, 100, true));
    assert_false(is_told_to_go(&damper, 199, true));
    assert_true(is_told_to_go(&damper, 200, true));
    assert_false(is_told_to_go(&damper, 201, false));
    damper_fini(&damper);
}

static void a_label_stays_text(void **state)
{
    auto_buffer struct buffer text = {0};
    struct exposition out = {.out = &text};
    exposition_gauge(&out, "size_bytes", "A size.");
    exposition_sample(&out, LABELS("a", "x\"} 1\n\\", "b", "é"), 1099511627776);
    assert_string_equal(text.data, "# HELP size_bytes A size.\n# TYPE size_bytes gauge\n"
                                   "size_bytes{a=\"x\\\"} 1\\n\\\\\",b=\"é\"} 1099511627776\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_of_a_fall_is_held_for_its_own_time),
        cmocka_unit_test(a_machine_goes_only_after_an_unbroken_hold),
        cmocka_unit_test(a_label_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
