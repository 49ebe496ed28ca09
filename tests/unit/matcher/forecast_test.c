#include "matcher/core/forecast.h"

#include "base/clock.h"
#include "unit/test.h"

enum {
    START_MS = 20 * SECOND_MS,
    SHRINK_AFTER_MS = 30 * SECOND_MS,
};

static void arrive(struct forecast *forecast, int64_t from_ms, int64_t until_ms, int64_t gap_ms)
{
    for (int64_t at_ms = from_ms + gap_ms; at_ms <= until_ms; at_ms += gap_ms)
        forecast_note_arrival(forecast, at_ms, SHRINK_AFTER_MS);
}

static uint32_t target(const struct forecast *forecast, int64_t now_ms)
{
    return forecast_target(forecast, now_ms, SHRINK_AFTER_MS);
}

static struct forecast after_an_hour_of_one_a_second(int64_t start_ms)
{
    struct forecast forecast = {.start_ms = start_ms};
    arrive(&forecast, 0, HOUR_MS, SECOND_MS);
    return forecast;
}

static void nothing_is_kept_warm_before_the_first_room(void **state)
{
    assert_int_equal(target(&(struct forecast){.start_ms = START_MS}, HOUR_MS), 0);
}

static void one_room_keeps_a_server_even_if_the_start_time_is_unknown(void **state)
{
    struct forecast forecast = {0};
    forecast_note_arrival(&forecast, HOUR_MS, SHRINK_AFTER_MS);
    assert_int_equal(target(&forecast, HOUR_MS), 1);
}

static void one_room_is_not_taken_for_a_spike(void **state)
{
    struct forecast forecast = {.start_ms = START_MS};
    forecast_note_arrival(&forecast, HOUR_MS, SHRINK_AFTER_MS);
    assert_in_range(target(&forecast, HOUR_MS), 1, 2);
}

/* The lower bounds are the Poisson distribution's 99th percentiles, for means of 20 and 2. */
static void the_pool_covers_the_arrivals_of_one_start_time(void **state)
{
    struct forecast slow = after_an_hour_of_one_a_second(START_MS);
    assert_in_range(target(&slow, HOUR_MS), 31, 36);
    struct forecast quick = after_an_hour_of_one_a_second(START_MS / 10);
    assert_in_range(target(&quick, HOUR_MS), 6, 8);
}

static void a_tenfold_spike_is_covered_within_two_start_times(void **state)
{
    struct forecast forecast = after_an_hour_of_one_a_second(START_MS);
    arrive(&forecast, HOUR_MS, HOUR_MS + 2 * START_MS, SECOND_MS / 10);
    assert_in_range(target(&forecast, HOUR_MS + 2 * START_MS), 200, 250);
}

static void a_lull_keeps_the_pool_and_a_long_silence_empties_it(void **state)
{
    struct forecast forecast = after_an_hour_of_one_a_second(START_MS);
    assert_in_range(target(&forecast, HOUR_MS + MINUTE_MS), 20, 31);
    assert_int_equal(target(&forecast, HOUR_MS + HOUR_MS), 0);
}

static void one_slow_start_moves_the_start_time_only_part_of_the_way(void **state)
{
    struct forecast forecast = {0};
    forecast_note_start(&forecast, START_MS);
    assert_int_equal(forecast.start_ms, START_MS);
    forecast_note_start(&forecast, MINUTE_MS);
    assert_in_range(forecast.start_ms, START_MS + 1, START_MS + START_MS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_kept_warm_before_the_first_room),
        cmocka_unit_test(one_room_keeps_a_server_even_if_the_start_time_is_unknown),
        cmocka_unit_test(one_room_is_not_taken_for_a_spike),
        cmocka_unit_test(the_pool_covers_the_arrivals_of_one_start_time),
        cmocka_unit_test(a_tenfold_spike_is_covered_within_two_start_times),
        cmocka_unit_test(a_lull_keeps_the_pool_and_a_long_silence_empties_it),
        cmocka_unit_test(one_slow_start_moves_the_start_time_only_part_of_the_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
