#include "matcher/auth/rulings.h"

#include "unit/test.h"

static const struct ruling denial = {.reason = "no"};

static void keep(struct rulings *rulings, uint32_t release, int64_t until_ms)
{
    struct ruling_key key = ruling_key_of(release, "{}");
    rulings_keep(rulings, &key, &denial, until_ms);
}

static bool has(const struct rulings *rulings, uint32_t release, int64_t now_ms)
{
    struct ruling_key key = ruling_key_of(release, "{}");
    return rulings_find(rulings, &key, now_ms) != NULL;
}

static void a_ruling_stands_until_its_time_and_can_be_replaced(void **state)
{
    struct rulings rulings = {0};
    keep(&rulings, 1, 1000);
    assert_true(has(&rulings, 1, 999));
    assert_false(has(&rulings, 1, 1000));
    keep(&rulings, 1, 2000);
    assert_true(has(&rulings, 1, 1000));
    assert_int_equal(table_count(&rulings.by_key), 1);
    rulings_fini(&rulings);
}

static void the_oldest_makes_way_when_it_is_full(void **state)
{
    struct rulings rulings = {0};
    for (uint32_t release = 0; release <= RULINGS_MAX; release++)
        keep(&rulings, release, 1000);
    assert_int_equal(table_count(&rulings.by_key), RULINGS_MAX);
    assert_false(has(&rulings, 0, 0));
    assert_true(has(&rulings, 1, 0) && has(&rulings, RULINGS_MAX, 0));
    rulings_fini(&rulings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ruling_stands_until_its_time_and_can_be_replaced),
        cmocka_unit_test(the_oldest_makes_way_when_it_is_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
