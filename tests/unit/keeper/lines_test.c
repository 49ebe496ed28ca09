#include "unit/test.h"

#include "base/text.h"
#include "keeper/players.h"
#include "model/folder/server_log.h"
#include "model/observed.h"

struct reader {
    struct lines lines;
    struct players players;
    struct buffer seen; /* each line, and a "|" */
    int64_t last_wall_ms;
};

static bool on_line(const struct line *line, void *context)
{
    struct reader *reader = context;
    assert_int_equal(strlen(line->text), line->length);
    assert_in_range(line->length, 0, SERVER_LOG_MAX_LINE_BYTES);
    assert_true(utf8_is_valid(line->text, line->length));
    buffer_format(&reader->seen, "%s|", line->text);
    reader->last_wall_ms = line->wall_ms;
    return players_read_line(&reader->players, line);
}

static int set_up(void **state)
{
    struct reader *reader = *state = memory_new(sizeof(*reader));
    reader->lines = (struct lines){.on_line = on_line, .context = reader};
    struct launch launch = {.players = {.joined = "^[a-z]+ joined$", .left = "(.+) left"}};
    struct error err;
    return players_init(&reader->players, &launch, &err) ? 0 : -1;
}

static int tear_down(void **state)
{
    auto_free struct reader *reader = *state;
    lines_fini(&reader->lines);
    players_fini(&reader->players);
    buffer_fini(&reader->seen);
    return 0;
}

static void print(struct reader *reader, const char *text)
{
    lines_feed(&reader->lines, text, strlen(text), 0);
}

static void lines_are_the_same_however_the_bytes_are_cut(void **state)
{
    static const char bytes[] = "one\r\n\r\n\x1b[1;32mtwo\x1b[0m\n\x1b]0;title\athree\x1b(B\tx\n\n"
                                "1%\r2%\r\nn\0u\bl\n\x1b[12\nlast\n";
    struct reader *reader = *state;
    for (size_t step = 1; step < sizeof(bytes); step++) {
        buffer_truncate(&reader->seen, 0);
        for (size_t at = 0; at < sizeof(bytes) - 1; at += step)
            lines_feed(&reader->lines, bytes + at, MIN(step, sizeof(bytes) - 1 - at), 0);
        assert_string_equal(reader->seen.data, "one||two|three\tx||1%|2%|nul||last|");
    }
}

static void prompt_is_given_once_with_the_time_of_its_first_byte(void **state)
{
    struct reader *reader = *state;
    lines_feed(&reader->lines, "name", 4, 100);
    lines_feed(&reader->lines, "? ", 2, 200);
    assert_true(lines_have_partial(&reader->lines));

    lines_flush(&reader->lines);
    assert_false(lines_have_partial(&reader->lines));
    lines_feed(&reader->lines, "\n", 1, 300);
    assert_string_equal(reader->seen.data, "name? |");
    assert_int_equal(reader->last_wall_ms, 100);
}

static void endless_line_is_split_between_characters_in_constant_memory(void **state)
{
    struct reader *reader = *state;
    auto_buffer struct buffer printed = {0};
    while (printed.length < 20 * (size_t)SERVER_LOG_MAX_LINE_BYTES)
        buffer_append_text(&printed, "aé€😀€");
    print(reader, printed.data);
    lines_flush(&reader->lines);

    assert_in_range(reader->lines.text.capacity, 0, 4 * SERVER_LOG_MAX_LINE_BYTES);
    auto_buffer struct buffer joined = {0};
    char *rest = reader->seen.data;
    for (const char *line; (line = strsep(&rest, "|")) != NULL;)
        buffer_append_text(&joined, line);
    assert_string_equal(joined.data, printed.data);
}

static void players_are_counted_through_colour_and_never_below_zero(void **state)
{
    struct reader *reader = *state;
    print(reader, "ghost left\n\x1b[33malice\x1b[0m joined\r\nbob joined\nbob left\n");
    assert_int_equal(reader->players.count, 1);
}

static void line_printed_in_pieces_counts_once(void **state)
{
    static const char *const pieces[] = {
        "alice ", "joined\n", "> ", "bob joined\n", "bob left", " the game", "\n",
    };
    struct reader *reader = *state;
    for (size_t i = 0; i < ARRAY_LENGTH(pieces); i++) {
        print(reader, pieces[i]);
        lines_flush(&reader->lines);
    }
    assert_int_equal(reader->players.count, 1);
}

static void patterns_mean_the_same_on_long_lines(void **state)
{
    struct reader *reader = *state;
    char name[1000] = "";
    memset(name, 'a', sizeof(name) - 1);
    auto_free char *text =
        string_format("%s joined\n%s joined\n1%s joined\n%s left.\n", name, name, name, name);
    print(reader, text);
    assert_int_equal(reader->players.count, 1);
}

static void players_are_unknown_without_patterns(void **state)
{
    struct players players;
    struct error err;
    assert_true(players_init(&players, &(struct launch){0}, &err));
    assert_false(players_read_line(&players, &(struct line){"a joined", 8, "a joined"}));
    assert_int_equal(players.count, PLAYERS_UNKNOWN);
    players_fini(&players);
}

#define reader_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        reader_test(lines_are_the_same_however_the_bytes_are_cut),
        reader_test(prompt_is_given_once_with_the_time_of_its_first_byte),
        reader_test(endless_line_is_split_between_characters_in_constant_memory),
        reader_test(players_are_counted_through_colour_and_never_below_zero),
        reader_test(line_printed_in_pieces_counts_once),
        reader_test(patterns_mean_the_same_on_long_lines),
        cmocka_unit_test(players_are_unknown_without_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
