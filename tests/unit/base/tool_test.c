/* Running another program. */
#include "unit/test.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/tool.h"

static bool tool_sees(int fd)
{
    auto_free char *path = string_format("/proc/self/fd/%d", fd);
    atomic_bool cancelled = false;
    auto_buffer struct buffer output = {0};
    struct error err;
    return tool_run(&(struct tool_run){.arguments = (const char *[]){"test", "-e", path, NULL},
                                       .folder = "/",
                                       .output = &output,
                                       .cancelled = &cancelled,
                                       .deadline_ms = clock_monotonic_ms() + MINUTE_MS},
                    &err);
}

static void tool_inherits_no_descriptor_that_a_library_left_open(void **state)
{
    auto_close int fd = fcntl(STDERR_FILENO, F_DUPFD, 100);
    assert_true(fd >= 0);
    assert_true(tool_sees(STDERR_FILENO));
    assert_false(tool_sees(fd));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tool_inherits_no_descriptor_that_a_library_left_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
