#include "model/folder/start_file.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "unit/model/folder/fixtures.h"

static void start_file_reads_back_as_written(void **state)
{
    const struct folder *folder = *state;
    const char *hidden[] = {"/srv/lodge data", "/etc/\"token\""};
    struct start_file written = {
        .wanted = sample_wanted(),
        .token = secret_random(),
        .region = "eu",
        .public_host = "2001:db8::1",
        .address_family = AF_INET6,
        .ports = {&(struct port){"game", PROTOCOL_TCP_UDP, 20001}, 1},
        .server_dir = "/s",
        .build_dir = "/b",
        .socket_dir = "/d",
        .hidden_paths = hidden,
        .hidden_path_count = 2,
        .uid = 4000000000U,
    };
    struct error err;
    assert_true(start_file_write(folder->fd, &written, &err));

    auto_arena struct arena arena = {0};
    struct start_file read;
    assert_true(start_file_read(&read, &arena, folder->fd, &err));
    assert_string_equal(read.wanted.server.text, written.wanted.server.text);
    assert_string_equal(read.wanted.launch->command[1], "${PORT}");
    assert_string_equal(read.token.text, written.token.text);
    assert_string_equal(read.region, "eu");
    assert_string_equal(read.public_host, "2001:db8::1");
    assert_int_equal(read.address_family, AF_INET6);
    assert_int_equal(read.ports.items[0].number, 20001);
    assert_string_equal(read.server_dir, "/s");
    assert_string_equal(read.build_dir, "/b");
    assert_string_equal(read.socket_dir, "/d");
    assert_int_equal(read.hidden_path_count, 2);
    assert_string_equal(read.hidden_paths[1], hidden[1]);
    assert_int_equal(read.uid, 4000000000U);

    struct stat status;
    assert_int_equal(fstatat(folder->fd, START_FILE_NAME, &status, 0), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void damaged_start_file_is_refused_by_name(void **state)
{
    const struct folder *folder = *state;
    const char *texts[] = {"", "{\"wanted\":", "[]", "{\"uid\":-1}", "{\"uid\":5,\"wanted\":{}}"};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
        put_file(folder->fd, START_FILE_NAME, texts[i]);
        auto_arena struct arena arena = {0};
        struct start_file start;
        struct error err;
        assert_false(start_file_read(&start, &arena, folder->fd, &err));
        assert_contains(err.message, START_FILE_NAME);
    }
}

static void exit_file_holds_the_ending(void **state)
{
    const struct folder *folder = *state;
    auto_arena struct arena arena = {0};
    struct observed read;
    struct error err;
    assert_false(exit_file_read(&read, &arena, folder->fd, &err));
    assert_int_equal(err.number, ENOENT);

    struct observed last = {.server = id_random(), .state = OBSERVED_READY};
    assert_true(exit_file_write(folder->fd, &last, &err));
    assert_false(exit_file_read(&read, &arena, folder->fd, &err));

    last.state = OBSERVED_GONE;
    last.end = (struct ending){END_CRASHED, "it crashed", .has_exit_code = true, .exit_code = 3};
    last.log_tail = "bye\n";
    assert_true(exit_file_write(folder->fd, &last, &err));
    assert_true(exit_file_read(&read, &arena, folder->fd, &err));
    assert_int_equal(read.end.reason, END_CRASHED);
    assert_int_equal(read.end.exit_code, 3);
    assert_string_equal(read.log_tail, "bye\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(start_file_reads_back_as_written),
        folder_test(damaged_start_file_is_refused_by_name),
        folder_test(exit_file_holds_the_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
