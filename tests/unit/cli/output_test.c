#include "cli/columns.h"
#include "cli/terminal.h"
#include "unit/test.h"

static void text_cannot_steer_the_terminal(void **state)
{
    static const char *const cases[][2] = {
        {"\033[1;31mred\033[0m\tok", "red\tok"},
        {"\033]0;title\a", "\\x1b]0;title\\x07"},
        {"a\rb\nc\177", "a\\x0db\\x0ac\\x7f"},
        {"\xc2\x9b"
         "2J",
         "\\x9b2J"},
        {"a\xe2\x80\xa8z", "a\\u2028z"},
        {"\x9b\xff", "\xef\xbf\xbd\xef\xbf\xbd"},
        {"\033[", "\\x1b["},
        {"日本語 é", "日本語 é"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        auto_buffer struct buffer out = {0};
        terminal_append(&out, cases[i][0], strlen(cases[i][0]), "\t");
        assert_string_equal(out.data, cases[i][1]);
    }
}

static void columns_line_up_in_any_script(void **state)
{
    static const struct column columns[] = {
        {"ROOM", "name"}, {"N", "players"}, {"ADDRESS", "ports", cell_addresses}, {0}};
    static const char text[] = "[{\"name\":\"日本語\",\"players\":12,"
                               "\"ports\":[{\"host\":\"::1\",\"port\":7,\"protocol\":\"udp\"}]},"
                               "{\"name\":\"e\\u0301\\n\",\"players\":null,\"ports\":[]}]";
    struct error err;
    auto_json json_t *items = json_parse(text, strlen(text), &err);

    auto_free char *table = NULL;
    size_t length;
    FILE *out = open_memstream(&table, &length);
    columns_print(out, columns, items);
    fclose(out);
    assert_string_equal(table, "ROOM    N   ADDRESS\n"
                               "日本語  12  [::1]:7/udp\n"
                               "e\xcc\x81\\x0a   -   -\n");
}

static void suggested_commands_can_be_pasted(void **state)
{
    auto_free char *plain = terminal_quote("/srv/a-b");
    auto_free char *odd = terminal_quote("Bob's game");
    assert_string_equal(plain, "/srv/a-b");
    assert_string_equal(odd, "'Bob'\\''s game'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_cannot_steer_the_terminal),
        cmocka_unit_test(columns_line_up_in_any_script),
        cmocka_unit_test(suggested_commands_can_be_pasted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
