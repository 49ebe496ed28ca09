#include "cluster/host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"

#define PROC_FILE_MAX_BYTES (16 * MIB)

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_SESSION = 6,
    STAT_THREADS = 20,
    STAT_START_TICKS = 22,
};

/* The descriptor stays with this process, even if its pid is used again. */
static int open_process(pid_t pid)
{
    auto_free char *path = string_format("/proc/%d", pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool read_text(struct buffer *text, int process_fd, const char *name)
{
    struct error ignored;
    return process_fd >= 0 && file_read(text, process_fd, name, PROC_FILE_MAX_BYTES, &ignored);
}

static bool read_stat(struct process *process, int process_fd)
{
    auto_buffer struct buffer text = {0};
    /* The second field is a name in brackets, which may itself hold anything. */
    char *rest = read_text(&text, process_fd, "stat") ? strrchr(text.data, ')') : NULL;
    if (rest == NULL || rest[1] != ' ')
        return false;
    rest += 2;
    bool has_exited = *rest == 'Z' || *rest == 'X';

    uint64_t fields[STAT_START_TICKS + 1] = {0};
    for (size_t i = STAT_STATE; i < ARRAY_LENGTH(fields) && rest != NULL; i++)
        number_parse(strsep(&rest, " "), INT64_MAX, &fields[i]);
    process->parent = (pid_t)fields[STAT_PARENT];
    process->session = (pid_t)fields[STAT_SESSION];
    process->start_ticks = fields[STAT_START_TICKS];
    /* A process whose first thread has exited looks like a zombie while the others run. */
    return !has_exited || fields[STAT_THREADS] > 1;
}

static bool read_uid(struct process *process, int process_fd)
{
    static const char label[] = "\nUid:\t";
    auto_buffer struct buffer text = {0};
    char *rest = read_text(&text, process_fd, "status") ? strstr(text.data, label) : NULL;
    if (rest == NULL)
        return false;
    rest += strlen(label);

    uint64_t uid = 0;
    bool is_number = number_parse(strsep(&rest, "\t"), UINT32_MAX, &uid);
    process->uid = (uid_t)uid;
    return is_number;
}

bool process_read(struct process *process, pid_t pid)
{
    *process = (struct process){.pid = pid};
    auto_close int fd = open_process(pid);
    return read_stat(process, fd) && read_uid(process, fd);
}

bool process_list(struct process **processes, size_t *count)
{
    *processes = NULL;
    *count = 0;
    size_t capacity = 0;
    auto_closedir DIR *listing = folder_list(AT_FDCWD, "/proc");
    for (struct dirent *entry; listing != NULL && (entry = folder_next(listing)) != NULL;) {
        uint64_t pid = 0;
        if (!number_parse(entry->d_name, INT32_MAX, &pid))
            continue;
        *processes = memory_grow(*processes, &capacity, *count, sizeof(**processes));
        *count += process_read(&(*processes)[*count], (pid_t)pid);
    }
    return *count > 0;
}

bool process_has_variable(const struct process *process, const char *entry)
{
    auto_close int fd = open_process(process->pid);
    auto_buffer struct buffer entries = {0};
    if (!read_text(&entries, fd, "environ"))
        return false;
    for (size_t at = 0; at < entries.length; at += strlen(entries.data + at) + 1) {
        if (strcmp(entries.data + at, entry) == 0)
            return true;
    }
    return false;
}

static bool thread_is_runnable(int thread_fd)
{
    auto_buffer struct buffer text = {0};
    const char *rest = read_text(&text, thread_fd, "stat") ? strrchr(text.data, ')') : NULL;
    return rest != NULL && text_starts_with(rest, ") R");
}

/* Appends the pids of its children to `children`, each followed by a space. */
static bool has_runnable_thread(const char *pid, struct buffer *children, size_t *threads_left)
{
    auto_free char *path = string_format("/proc/%s/task", pid);
    auto_closedir DIR *listing = folder_list(AT_FDCWD, path);
    for (struct dirent *entry;
         listing != NULL && *threads_left > 0 && (entry = folder_next(listing)) != NULL;) {
        --*threads_left;
        auto_close int fd = openat(dirfd(listing), entry->d_name, O_PATH | O_CLOEXEC);
        if (thread_is_runnable(fd))
            return true;
        read_text(children, fd, "children");
    }
    return false;
}

bool process_tree_is_runnable(pid_t pid, size_t *threads_left)
{
    auto_buffer struct buffer pids = {0};
    buffer_format(&pids, "%d ", pid);
    for (size_t at = 0; at<pids.length && * threads_left> 0;) {
        size_t length = strcspn(pids.data + at, " ");
        auto_free char *next = string_copy_bytes(pids.data + at, length);
        if (has_runnable_thread(next, &pids, threads_left))
            return true;
        at += length + 1;
    }
    return false;
}

void process_kill(const struct process *process)
{
    auto_close int fd = open_process(process->pid);
    struct process now;
    if (!read_stat(&now, fd) || now.start_ticks != process->start_ticks)
        return;
    if (syscall(SYS_pidfd_send_signal, fd, SIGKILL, NULL, 0) < 0 && errno == ENOSYS)
        kill(process->pid, SIGKILL);
}
