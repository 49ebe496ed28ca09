#include "unit/test.h"

#include "base/file.h"
#include "keeper/rooms/rooms_file.h"
#include "unit/keeper/folder.h"

static void assert_holds(int fd, const char *expected)
{
    char text[512] = "";
    assert_true(fd_read_full(fd, text, sizeof(text) - 1) > 0);
    assert_string_equal(text, expected);
}

static void new_file_replaces_the_old_under_a_reader(void **state)
{
    struct error err;
    struct rooms rooms = {.launch = &(struct launch){0}};
    assert_true(rooms_file_write(AT_FDCWD, &rooms, &err));
    auto_close int old_fd = open(ROOMS_FILE_NAME, O_RDONLY | O_CLOEXEC);

    struct wanted_room room = {
        .run = 7,
        .id = "r1",
        .name = "a \"b\"",
        .code = "KQ7M2X",
        .config = "[0.10]",
        .labels = "{}",
        .match = "m",
        .roster = (const char *[]){"ann", "bo"},
        .roster_count = 2,
    };
    struct wanted wanted = {
        .rooms = &room, .room_count = 1, .is_draining = true, .drain_in_ms = 1500};
    for (room.max_players = 7; room.max_players <= 8; room.max_players++) {
        rooms_follow(&rooms, &wanted, (struct instant){.wall_ms = 60000});
        assert_true(rooms_file_write(AT_FDCWD, &rooms, &err));
    }
    rooms_fini(&rooms);
    auto_close int new_fd = open(ROOMS_FILE_NAME, O_RDONLY | O_CLOEXEC);

    assert_holds(old_fd, "{\"rooms\":[],\"drain_deadline\":null}\n");
    assert_holds(new_fd, "{\"rooms\":[{\"id\":\"r1\",\"name\":\"a \\\"b\\\"\","
                         "\"code\":\"KQ7M2X\",\"run\":7,"
                         "\"config\":[0.10],\"labels\":{},\"max_players\":8,"
                         "\"group\":null,\"match\":\"m\",\"roster\":[\"ann\",\"bo\"]}],"
                         "\"drain_deadline\":\"1970-01-01T00:01:01.500Z\"}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_file_replaces_the_old_under_a_reader),
    };
    return cmocka_run_group_tests(tests, enter_new_folder, remove_folder);
}
