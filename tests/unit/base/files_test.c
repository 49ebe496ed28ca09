/* Files and folders. */
#include "unit/test.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"

enum {
    NOBODY = 65534,
};

/* Each test runs in a new folder, and never as root, whom modes do not bind. */
static int set_up(void **state)
{
    if (getuid() == 0)
        assert_int_equal(seteuid(NOBODY), 0);
    char *folder = string_copy("/tmp/lodge-base-XXXXXX");
    assert_non_null(mkdtemp(folder));
    *state = folder;
    return chdir(folder);
}

static int tear_down(void **state)
{
    auto_free char *folder = *state;
    struct error err;
    assert_int_equal(chdir("/"), 0);
    assert_true(tree_remove(AT_FDCWD, folder, &err));
    return seteuid(getuid());
}

#define folder_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void put(int dir_fd, const char *path, const char *text)
{
    struct error err;
    if (!file_replace(dir_fd, path, text, strlen(text), 0666, SURVIVES_POWER_CUT, &err))
        fail_msg("%s", err.message);
}

static void make_folder(const char *path)
{
    struct error err;
    auto_close int fd = folder_open_or_make(AT_FDCWD, path, 0700, &err);
    assert_true(fd >= 0);
}

static size_t count_entries(const char *path)
{
    auto_closedir DIR *listing = folder_list(AT_FDCWD, path);
    size_t count = 0;
    while (folder_next(listing) != NULL)
        count++;
    return count;
}

static void assert_removes(const char *path)
{
    struct error err;
    if (!tree_remove(AT_FDCWD, path, &err))
        fail_msg("%s", err.message);
    assert_int_equal(lstat(path, &(struct stat){0}), -1);
}

static void bulk_is_written_whole_to_a_file_or_a_pipe(void **state)
{
    enum {
        PIECE_BYTES = 100003,
        PIECE_COUNT = 60
    };
    auto_buffer struct buffer written = {0};
    auto_close int fd = open("bulk", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    for (int i = 0; i < PIECE_COUNT; i++) {
        char *piece = memset(buffer_reserve(&written, PIECE_BYTES), i, PIECE_BYTES);
        buffer_advance(&written, PIECE_BYTES);
        assert_true(fd_write_bulk(fd, piece, PIECE_BYTES));
    }
    auto_buffer struct buffer stored = {0};
    struct error err;
    assert_true(file_read(&stored, AT_FDCWD, "bulk", written.length, &err));
    assert_int_equal(stored.length, written.length);
    assert_memory_equal(stored.data, written.data, written.length);

    int ends[2];
    char heard[4];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_true(fd_write_bulk(ends[1], "pipe", 4));
    assert_int_equal(fd_read_full(ends[0], heard, 4), 4);
    assert_memory_equal(heard, "pipe", 4);
    assert_false(fd_write_bulk(ends[0], "back", 4));
    fd_close(&ends[0]);
    fd_close(&ends[1]);
}

static void file_is_read_up_to_its_limit(void **state)
{
    static const size_t sizes[] = {1, 4095, 4096, 4097, 8192, 100000};

    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        auto_free char *text = string_format("%0*d", (int)sizes[i], 7);
        auto_buffer struct buffer contents = {0};
        struct error err;
        put(AT_FDCWD, "file", text);
        assert_true(file_read(&contents, AT_FDCWD, "file", sizes[i], &err));
        assert_string_equal(contents.data, text);
        assert_false(file_read(&contents, AT_FDCWD, "file", sizes[i] - 1, &err));
        assert_int_equal(err.number, EFBIG);
    }
}

static void reading_says_what_failed(void **state)
{
    auto_buffer struct buffer contents = {0};
    struct error err;
    assert_false(file_read(&contents, AT_FDCWD, "missing", 10, &err));
    assert_string_equal(err.message, "open missing: No such file or directory");
    assert_false(file_read(&contents, AT_FDCWD, ".", 10, &err));
    assert_int_equal(err.number, EISDIR);
}

static void replacing_sets_the_mode_and_leaves_no_draft(void **state)
{
    mode_t usual_mask = umask(077);
    put(AT_FDCWD, "file", "old");
    umask(usual_mask);
    struct stat status;
    assert_int_equal(stat("file", &status), 0);
    assert_int_equal(status.st_mode & ALLPERMS, 0666);

    struct error err;
    make_folder("folder");
    assert_false(file_replace(AT_FDCWD, "folder", "new", 3, 0600, SURVIVES_KILL, &err));
    assert_int_equal(count_entries("."), 2);
}

static void file_with_the_longest_name_can_be_replaced(void **state)
{
    auto_free char *path = string_format("folder/%0*d", NAME_MAX, 0);
    make_folder("folder");
    put(AT_FDCWD, path, "text");
    assert_int_equal(access(path, F_OK), 0);
}

static void folder_is_made_with_its_parents(void **state)
{
    auto_free char *absolute = string_format("%s/a//b c/d/", (char *)*state);
    make_folder(absolute);
    make_folder("a/b c/d");
    assert_int_equal(count_entries("a/b c"), 1);

    struct error err;
    put(AT_FDCWD, "file", "");
    assert_int_equal(folder_open_or_make(AT_FDCWD, "file/a", 0700, &err), -1);
    assert_int_equal(err.number, ENOTDIR);
}

static void removing_follows_no_link(void **state)
{
    make_folder("kept");
    make_folder("doomed");
    put(AT_FDCWD, "kept/file", "");
    assert_int_equal(symlink("../kept", "doomed/link"), 0);
    assert_int_equal(symlink("kept", "link"), 0);
    assert_int_equal(mkfifo("doomed/pipe", 0600), 0);

    assert_null(folder_list(AT_FDCWD, "link"));
    assert_removes("doomed");
    assert_removes("link");
    assert_removes("missing/too");
    assert_int_equal(count_entries("kept"), 1);
}

static void locked_tree_deeper_than_paths_and_descriptors_is_removed(void **state)
{
    static const mode_t modes[] = {0, S_IRUSR, S_IRUSR | S_IXUSR, S_IWUSR | S_IXUSR, S_IRWXU};

    struct error err;
    int fd = folder_open_or_make(AT_FDCWD, "top", 0700, &err);
    for (size_t depth = 0; depth < PATH_MAX; depth++) {
        auto_close int parent_fd = fd;
        assert_int_equal(mknodat(parent_fd, "file", S_IFREG, 0), 0);
        fd = folder_open_or_make(parent_fd, "d", 0700, &err);
        assert_int_equal(fchmod(parent_fd, modes[depth % ARRAY_LENGTH(modes)]), 0);
    }
    fd_close(&fd);

    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, usual.rlim_max});
    assert_removes("top");
    setrlimit(RLIMIT_NOFILE, &usual);
}

static void removing_leaves_the_parents_mode_alone(void **state)
{
    make_folder("parent/child");
    assert_int_equal(chmod("parent", 0500), 0);
    struct error err;
    assert_false(tree_remove(AT_FDCWD, "parent/child", &err));
    assert_string_equal(err.message, "remove parent/child: Permission denied");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        folder_test(bulk_is_written_whole_to_a_file_or_a_pipe),
        folder_test(file_is_read_up_to_its_limit),
        folder_test(reading_says_what_failed),
        folder_test(replacing_sets_the_mode_and_leaves_no_draft),
        folder_test(file_with_the_longest_name_can_be_replaced),
        folder_test(folder_is_made_with_its_parents),
        folder_test(removing_follows_no_link),
        folder_test(locked_tree_deeper_than_paths_and_descriptors_is_removed),
        folder_test(removing_leaves_the_parents_mode_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
