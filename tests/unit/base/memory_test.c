/* Buffers and arenas. */
#include "unit/test.h"

#include <stdalign.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "unit/seeded.h"

static void empty_buffer_is_an_empty_string(void **state)
{
    struct buffer buffer = {0};
    buffer_consume(&buffer, 0);
    buffer_truncate(&buffer, 0);
    assert_string_equal(buffer_text(&buffer), "");
    auto_free char *taken = buffer_take(&buffer);
    assert_string_equal(taken, "");
    assert_null(buffer.data);
}

static void buffer_stays_a_string_through_every_change(void **state)
{
    auto_buffer struct buffer buffer = {0};
    buffer_append_text(&buffer, "one two");
    buffer_append(&buffer, NULL, 0);
    buffer_append_char(&buffer, '!');
    assert_string_equal(buffer.data, "one two!");
    buffer_consume(&buffer, 4);
    assert_string_equal(buffer.data, "two!");
    buffer_truncate(&buffer, 1);
    assert_string_equal(buffer.data, "t");
    memset(buffer_reserve(&buffer, 1000), 'o', 1000);
    buffer_advance(&buffer, 2);
    assert_string_equal(buffer.data, "too");
}

static void formatting_is_whole_on_both_sides_of_a_growth(void **state)
{
    for (int width = 1; width < 600; width++) {
        auto_buffer struct buffer buffer = {0};
        buffer_format(&buffer, "<");
        buffer_format(&buffer, "%*d", width, 7);
        assert_int_equal(buffer.length, width + 1);
        assert_string_equal(buffer.data + width, "7");
    }
}

static void arena_memory_is_zeroed_aligned_and_apart(void **state)
{
    auto_arena struct arena arena = {0};
    struct {
        unsigned char *bytes;
        size_t length;
    } blocks[200];
    uint64_t seed = 1;
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
        blocks[i].length = seeded_below(&seed, i % 20 == 19 ? 200000 : 300);
        blocks[i].bytes = arena_new(&arena, blocks[i].length);
        assert_int_equal((uintptr_t)blocks[i].bytes % alignof(max_align_t), 0);
        for (size_t at = 0; at < blocks[i].length; at++)
            blocks[i].bytes[at] += (unsigned char)i;
    }
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++) {
        for (size_t at = 0; at < blocks[i].length; at++)
            assert_int_equal(blocks[i].bytes[at], i);
    }
}

static void arena_copies_strings(void **state)
{
    auto_arena struct arena arena = {0};
    assert_null(arena_string(&arena, NULL));
    assert_string_equal(arena_string(&arena, "room"), "room");
    assert_string_equal(arena_string_bytes(&arena, "rooms", 4), "room");
    assert_string_equal(arena_string_bytes(&arena, NULL, 0), "");
    assert_int_equal(strlen(arena_format(&arena, "%5000d", 1)), 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_buffer_is_an_empty_string),
        cmocka_unit_test(buffer_stays_a_string_through_every_change),
        cmocka_unit_test(formatting_is_whole_on_both_sides_of_a_growth),
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_apart),
        cmocka_unit_test(arena_copies_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
