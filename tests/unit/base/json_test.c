#include "unit/test.h"

#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "unit/seeded.h"

static json_t *parse(const char *text, struct error *err)
{
    return json_parse(text, strlen(text), err);
}

static void writer_puts_commas_where_they_belong(void **state)
{
    auto_buffer struct buffer out = {0};
    json_open_object(&out, NULL);
    json_put_string(&out, "a\"", "{");
    json_put_strings(&out, "b", (const char *[]){"x", NULL}, 2);
    json_open_array(&out, "c");
    json_put_int(&out, NULL, INT64_MIN);
    json_put_int_or_null(&out, NULL, -1);
    json_put_bool(&out, NULL, true);
    json_put_time(&out, NULL, 0);
    json_put_time(&out, NULL, 1);
    json_put_raw(&out, NULL, "0.10");
    json_close_array(&out);
    json_close_object(&out);
    assert_string_equal(out.data, "{\"a\\\"\":\"{\",\"b\":[\"x\",null],\"c\":[-9223372036854775808,"
                                  "null,true,null,\"1970-01-01T00:00:00.001Z\",0.10]}");
}

static void comma_follows_raw_text_that_ends_in_a_newline(void **state)
{
    auto_buffer struct buffer out = {0};
    json_open_array(&out, NULL);
    json_put_raw(&out, NULL, "{}\n\n");
    json_put_int(&out, NULL, 1);
    json_close_array(&out);
    assert_string_equal(out.data, "[{},1]");
}

static void any_bytes_are_written_as_json_that_reads_back(void **state)
{
    static const char *const parts[] = {"a", "\"", "\\",   "\n",      "\x01",
                                        "é", "😀",  "\xff", "\xe2\x82"};

    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        auto_buffer struct buffer text = {0};
        auto_buffer struct buffer out = {0};
        for (size_t left = seeded_below(&seed, 8); left > 0; left--)
            buffer_append_text(&text, parts[seeded_below(&seed, ARRAY_LENGTH(parts))]);
        json_put_bytes(&out, NULL, text.data, text.length);

        struct error err;
        auto_json json_t *value = parse(out.data, &err);
        assert_non_null(value);
        if (utf8_is_valid(text.data, text.length))
            assert_string_equal(json_string_value(value), buffer_text(&text));
        else
            assert_contains(json_string_value(value), "\xef\xbf\xbd");
    }
}

static void bad_json_is_refused_with_the_cause(void **state)
{
    static const struct {
        const char *text;
        const char *why;
    } cases[] = {
        {"", "empty"},
        {"\xef\xbb\xbf", "empty"},
        {"{\n\"a\": }", "line 2"},
        {"{} {}", "not JSON"},
        {"\"\\", "not JSON"},
        {"\"\xff\"", "not JSON"},
        {"\"\\u0000\"", "may not hold \\u0000"},
        {"{\"\\u0000\":1}", "may not hold \\u0000"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct error err;
        assert_null(parse(cases[i].text, &err));
        assert_contains(err.message, cases[i].why);
    }
}

static json_t *parse_nested(size_t depth, struct error *err)
{
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < depth; i++)
        buffer_append_char(&text, '[');
    buffer_append_text(&text, "\"[\\\"[{\"");
    for (size_t i = 0; i < depth; i++)
        buffer_append_char(&text, ']');
    return parse(text.data, err);
}

static void depth_is_limited_but_brackets_in_strings_do_not_count(void **state)
{
    struct error err;
    auto_json json_t *deepest = parse_nested(JSON_MAX_DEPTH, &err);
    assert_non_null(deepest);
    assert_null(parse_nested(JSON_MAX_DEPTH + 1, &err));
    assert_contains(err.message, "limit of 64 levels");
}

static void getters_fall_back_on_another_type_or_an_inexact_number(void **state)
{
    struct error err;
    auto_json json_t *object =
        parse("\xef\xbb\xbf{\"max\":9007199254740991,\"past\":9007199254740993,\"half\":1.5,"
              "\"huge\":99999999999999999999,\"text\":\"1\",\"yes\":true}",
              &err);
    assert_int_equal(json_get_int(object, "max", -1), JSON_MAX_INT);
    static const char *const others[] = {"past", "half", "huge", "text", "yes", "missing"};
    for (size_t i = 0; i < ARRAY_LENGTH(others); i++)
        assert_int_equal(json_get_int(object, others[i], -1), -1);
    assert_false(json_to_int(json_object_get(object, "max"), 0, 100, &(int64_t){0}));
    assert_string_equal(json_get_string(object, "half", "other"), "other");
    assert_true(json_get_bool(object, "yes") && !json_get_bool(NULL, "yes"));
}

static void member_span_is_the_text_as_it_was_sent(void **state)
{
    static const struct {
        const char *object;
        const char *span;
    } cases[] = {
        {"{\"config\" : 0.10 \n}", "0.10"},
        {"{\"a\":\"config\",\"config\":{ \"b\": [1, \"}\\\",\"] },\"c\":1}",
         "{ \"b\": [1, \"}\\\",\"] }"},
        {"{\"config\":1,\"\\u0063onfig\":\"\\\\\"}", "\"\\\\\""},
        {"{\"a:\":{\"config\":1},\"configs\":2}", NULL},
        {"{}", NULL},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct json_span span =
            json_member_span(cases[i].object, strlen(cases[i].object), "config");
        auto_free char *text = span.text == NULL ? NULL : string_copy_bytes(span.text, span.length);
        assert_true(text_equal(text, cases[i].span));
    }
}

/* Under AddressSanitizer, a node that is given to the wrong allocator fails this. */
static void tree_in_an_arena_equals_one_on_the_heap(void **state)
{
    static const char text[] =
        "{\"a\": [1, 2, 3, 4, 5, 6, 7, 8, 9, 1.5], \"\\u00e9\": \"\\n\", \"b\": 1, \"b\": {}}";
    auto_arena struct arena arena = {0};
    struct error err;
    assert_null(json_parse_in(&arena, text, strlen(text) - 1, &err));
    const json_t *tree = json_parse_in(&arena, text, strlen(text), &err);
    auto_json json_t *on_heap = parse(text, &err);
    assert_true(json_equal(tree, on_heap));

    arena_fini(&arena);
    assert_string_equal(json_get_string(on_heap, "\xc3\xa9", ""), "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writer_puts_commas_where_they_belong),
        cmocka_unit_test(comma_follows_raw_text_that_ends_in_a_newline),
        cmocka_unit_test(any_bytes_are_written_as_json_that_reads_back),
        cmocka_unit_test(bad_json_is_refused_with_the_cause),
        cmocka_unit_test(depth_is_limited_but_brackets_in_strings_do_not_count),
        cmocka_unit_test(getters_fall_back_on_another_type_or_an_inexact_number),
        cmocka_unit_test(tree_in_an_arena_equals_one_on_the_heap),
        cmocka_unit_test(member_span_is_the_text_as_it_was_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
