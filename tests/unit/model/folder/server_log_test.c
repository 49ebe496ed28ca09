#include "model/folder/server_log.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "unit/model/folder/fixtures.h"

#define TIME "1970-01-01T00:00:01.000Z "
#define MENDED "\xef\xbf\xbd"

enum {
    TIME_MS = 1000,
    KEPT_BYTES = SERVER_LOG_SEGMENTS * SERVER_LOG_SEGMENT_BYTES,
    NUMBERED_LINE_BYTES = 1000,
    NUMBERED_TEXT_BYTES = NUMBERED_LINE_BYTES - sizeof(TIME),
    NUMBERED_LINES = 3 * KEPT_BYTES / NUMBERED_LINE_BYTES,
};

static void add_text(struct server_log_writer *writer, const char *text)
{
    server_log_add(writer, TIME_MS, text, strlen(text));
}

static void write_log(const struct folder *folder, const char *bytes, size_t length)
{
    struct server_log_writer *writer = server_log_writer_new(folder->fd);
    server_log_add(writer, TIME_MS, bytes, length);
    server_log_writer_free(writer);
}

static struct server_log_range assert_reads(const struct folder *folder, uint64_t offset,
                                            size_t max_bytes, const char *expected)
{
    auto_buffer struct buffer text = {0};
    struct server_log_range range;
    struct error err;
    assert_true(server_log_read(&text, &range, folder->fd, offset, max_bytes, &err));
    assert_string_equal(buffer_text(&text), expected);
    return range;
}

static void assert_tail(const struct folder *folder, size_t max_bytes, const char *expected)
{
    auto_buffer struct buffer text = {0};
    server_log_tail(&text, folder->fd, max_bytes);
    assert_string_equal(buffer_text(&text), expected);
}

static void log_that_has_not_begun_is_empty(void **state)
{
    assert_int_equal(assert_reads(*state, 7, 100, "").end_offset, 0);
    assert_tail(*state, 100, "");
}

static void reads_give_only_whole_lines(void **state)
{
    const size_t line_bytes = strlen(TIME "one\n");
    write_log(*state, "one\n\ntwo", 8);
    assert_reads(*state, 0, 1000, TIME "one\n" TIME "\n" TIME "two\n");
    assert_reads(*state, 0, line_bytes + 5, TIME "one\n");
    assert_int_equal(assert_reads(*state, 1, 1000, TIME "\n" TIME "two\n").offset, line_bytes);

    struct server_log_range past = assert_reads(*state, UINT64_MAX, 1000, "");
    assert_int_equal(past.offset, past.end_offset);
}

static void half_line_of_a_killed_keeper_is_not_part_of_the_log(void **state)
{
    const struct folder *folder = *state;
    put_file(folder->fd, SERVER_LOG_PREFIX "0", TIME "whole\n" TIME "ha");
    assert_int_equal(assert_reads(folder, 0, 1000, TIME "whole\n").end_offset,
                     strlen(TIME "whole\n"));
    assert_tail(folder, 1000, "whole\n");
}

static void bytes_that_are_not_utf8_are_mended(void **state)
{
    const char line[] = "é\xff\0日\xe6\x97";
    write_log(*state, line, sizeof(line) - 1);
    assert_reads(*state, 0, 1000, TIME "é" MENDED MENDED "日" MENDED MENDED "\n");
}

static void long_line_is_split_between_characters(void **state)
{
    auto_buffer struct buffer line = {0};
    while (line.length < SERVER_LOG_MAX_LINE_BYTES)
        buffer_append_text(&line, "日");
    write_log(*state, line.data, line.length);

    auto_free char *expected =
        string_format(TIME "%.*s\n" TIME "日\n", (int)(line.length - strlen("日")), line.data);
    assert_reads(*state, 0, KEPT_BYTES, expected);
}

static void tail_is_the_last_lines_that_fit(void **state)
{
    const char lines[] = "first\nsecond\n日本語";
    write_log(*state, lines, strlen(lines));
    assert_tail(*state, 1000, "first\nsecond\n日本語\n");
    assert_tail(*state, 17, "second\n日本語\n");
    assert_tail(*state, 16, "日本語\n");
    assert_tail(*state, 6, "語\n");
}

static void *write_numbered_lines(void *context)
{
    const struct folder *folder = context;
    struct server_log_writer *writer = server_log_writer_new(folder->fd);
    for (int i = 0; i < NUMBERED_LINES; i++) {
        char line[NUMBERED_TEXT_BYTES + 1];
        snprintf(line, sizeof(line), "%0*d", (int)NUMBERED_TEXT_BYTES, i);
        add_text(writer, line);
    }
    server_log_writer_free(writer);
    return NULL;
}

/* Returns the offset after what it read. Each line must be the one that its offset says. */
static uint64_t check_numbered_lines(const struct folder *folder, uint64_t offset)
{
    auto_buffer struct buffer text = {0};
    struct server_log_range range;
    struct error err;
    assert_true(server_log_read(&text, &range, folder->fd, offset, 100000, &err));
    assert_true(range.offset >= offset);
    assert_int_equal(text.length % NUMBERED_LINE_BYTES, 0);
    for (size_t at = 0; at < text.length; at += NUMBERED_LINE_BYTES)
        assert_int_equal(strtoull(text.data + at + strlen(TIME), NULL, 10) * NUMBERED_LINE_BYTES,
                         range.offset + at);
    return range.offset + text.length;
}

static void reader_keeps_its_place_while_old_lines_are_dropped(void **state)
{
    struct folder *folder = *state;
    const uint64_t total_bytes = (uint64_t)NUMBERED_LINES * NUMBERED_LINE_BYTES;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, write_numbered_lines, folder), 0);
    for (uint64_t offset = 0; offset < total_bytes;)
        offset = check_numbered_lines(folder, offset);
    pthread_join(thread, NULL);

    struct server_log_range range = assert_reads(folder, 0, 0, "");
    assert_int_equal(range.end_offset, total_bytes);
    assert_in_range(total_bytes - range.offset, KEPT_BYTES / 2, KEPT_BYTES);

    size_t file_count = 0;
    auto_closedir DIR *listing = folder_list(folder->fd, ".");
    while (folder_next(listing) != NULL)
        file_count++;
    assert_int_equal(file_count, SERVER_LOG_SEGMENTS);
}

static void lines_that_the_disk_refuses_are_dropped_whole_and_counted(void **state)
{
    const struct folder *folder = *state;
    struct server_log_writer *writer = server_log_writer_new(folder->fd);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen(TIME "fits\n") + 10, usual.rlim_max});
    add_text(writer, "fits");
    add_text(writer, "is cut");
    server_log_flush(writer);
    add_text(writer, "is refused");
    server_log_flush(writer);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_reads(folder, 0, 1000, TIME "fits\n");

    add_text(writer, "fits again");
    server_log_writer_free(writer);
    assert_tail(folder, 1000,
                "fits\nlodge: 2 lines of this log were dropped: File too large\nfits again\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(log_that_has_not_begun_is_empty),
        folder_test(reads_give_only_whole_lines),
        folder_test(half_line_of_a_killed_keeper_is_not_part_of_the_log),
        folder_test(bytes_that_are_not_utf8_are_mended),
        folder_test(long_line_is_split_between_characters),
        folder_test(tail_is_the_last_lines_that_fit),
        folder_test(reader_keeps_its_place_while_old_lines_are_dropped),
        folder_test(lines_that_the_disk_refuses_are_dropped_whole_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
