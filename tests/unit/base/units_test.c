#include "unit/test.h"

#include "base/clock.h"
#include "base/units.h"
#include "unit/seeded.h"

struct spelling {
    const char *text;
    uint64_t value;
};

static void numbers_are_digits_up_to_a_limit(void **state)
{
    static const char *const bad[] = {"",   "-1",  "+1",  " 1",
                                      "1 ", "1.0", "0x1", "18446744073709551616"};

    uint64_t value;
    assert_true(number_parse("18446744073709551615", UINT64_MAX, &value));
    assert_int_equal(value, UINT64_MAX);
    assert_true(number_parse("010", 10, &value));
    assert_false(number_parse("11", 10, &value));
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++)
        assert_false(number_parse(bad[i], UINT64_MAX, &value));
    assert_int_equal(value, 10);
}

static void durations_are_read_as_people_write_them(void **state)
{
    static const struct spelling spellings[] = {
        {"90", 90000},  {"1m30s", 90000}, {" 1m 30s ", 90000},   {"1.5h", 5400000},
        {"250ms", 250}, {".1", 100},      {"5 Minutes", 300000}, {"0", 0},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        int64_t duration_ms;
        struct error err;
        assert_true(duration_parse(spellings[i].text, &duration_ms, &err));
        assert_int_equal(duration_ms, spellings[i].value);
    }
}

static void sizes_are_read_as_people_write_them(void **state)
{
    static const struct spelling spellings[] = {
        {"512", 512},         {"256M", 256 * MIB},     {"256MB", 256 * MIB},
        {"256Mi", 256 * MIB}, {"1.5 GiB", 1536 * MIB}, {"2k", 2048},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++) {
        uint64_t size_bytes;
        struct error err;
        assert_true(size_parse(spellings[i].text, &size_bytes, &err));
        assert_int_equal(size_bytes, spellings[i].value);
    }
}

static void anything_else_is_refused_with_an_example_or_the_limit(void **state)
{
    static const char *const bad[] = {"",    ".",    "m",   "-1",    "1e3",
                                      "inf", "1m30", "1 2", "1.2.3", "3x"};

    int64_t duration_ms;
    uint64_t size_bytes;
    struct error err;
    for (size_t i = 0; i < ARRAY_LENGTH(bad); i++) {
        assert_false(duration_parse(bad[i], &duration_ms, &err));
        assert_contains(err.message, "like 90s");
        assert_false(size_parse(bad[i], &size_bytes, &err));
        assert_contains(err.message, "like 256M");
    }
    auto_free char *huge = string_format("9%0400d", 0);
    assert_false(duration_parse(huge, &duration_ms, &err));
    assert_contains(err.message, "ten years");
    assert_false(size_parse("1025T", &size_bytes, &err));
    assert_contains(err.message, "limit of 1024T");
}

static void written_durations_read_back(void **state)
{
    assert_string_equal(duration_text(0).text, "0s");
    assert_string_equal(duration_text(90000).text, "1m30s");
    for (uint64_t round = 0, seed = 1; round < 1000; round++) {
        int64_t written_ms = (int64_t)seeded_below(&seed, 3650ULL * DAY_MS);
        int64_t read_ms;
        struct error err;
        assert_true(duration_parse(duration_text(written_ms).text, &read_ms, &err));
        assert_int_equal(read_ms, written_ms);
    }
}

static void sizes_and_times_are_written_for_people(void **state)
{
    assert_string_equal(size_text(12).text, "12 bytes");
    assert_string_equal(size_text(2 * MIB).text, "2 MiB");
    assert_string_equal(size_text(1536 * MIB).text, "1.5 GiB");
    assert_string_equal(timestamp_of(1709210096007).text, "2024-02-29T12:34:56.007Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_digits_up_to_a_limit),
        cmocka_unit_test(durations_are_read_as_people_write_them),
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(anything_else_is_refused_with_an_example_or_the_limit),
        cmocka_unit_test(written_durations_read_back),
        cmocka_unit_test(sizes_and_times_are_written_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
