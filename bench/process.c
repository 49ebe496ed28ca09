#include "process.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/tree.h"
#include "base/units.h"

static uint64_t read_field(pid_t pid, const char *file, const char *name)
{
    auto_free char *path = string_format("/proc/%d/%s", pid, file);
    auto_free char *label = string_format("\n%s:", name);
    auto_buffer struct buffer text = {0};
    struct error error;
    if (!file_read(&text, AT_FDCWD, path, MIB, &error))
        errx(1, "%s", error.message);
    const char *line = strstr(text.data, label);
    if (line == NULL)
        errx(1, "%s has no %s", path, name);
    return strtoull(line + strlen(label), NULL, 10);
}

pid_t process_parent(pid_t pid)
{
    return (pid_t)read_field(pid, "status", "PPid");
}

uint64_t process_pss_bytes(pid_t pid)
{
    return read_field(pid, "smaps_rollup", "Pss") * KIB;
}

uint64_t process_context_switches(pid_t pid)
{
    auto_free char *path = string_format("/proc/%d/task", pid);
    auto_closedir DIR *threads = folder_list(AT_FDCWD, path);
    if (threads == NULL)
        err(1, "list %s", path);

    uint64_t count = 0;
    for (struct dirent *thread; (thread = folder_next(threads)) != NULL;) {
        auto_free char *file = string_format("task/%s/status", thread->d_name);
        count += read_field(pid, file, "voluntary_ctxt_switches") +
                 read_field(pid, file, "nonvoluntary_ctxt_switches");
    }
    return count;
}
