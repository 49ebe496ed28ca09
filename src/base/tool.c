#include "base/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#define USUAL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum {
    ENCLOSURE = CLONE_NEWPID | CLONE_NEWNS,
    NICENESS = 10,
    LOOK_INTERVAL_MS = 100,
    STOP_GRACE_MS = 3 * SECOND_MS,
    LINE_MAX_BYTES = 16 * KIB,
    OUTPUT_MAX_BYTES = 4 * MIB,
    COULD_NOT_START = 127,
};

static const char *const passed_variables[] = {
    "HTTP_PROXY",    "HTTPS_PROXY",  "NO_PROXY",
    "http_proxy",    "https_proxy",  "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CONTAINERS_STORAGE_CONF",
};

struct child {
    const struct tool_run *run;
    pid_t pid;
    struct pollfd pipes[2]; /* standard output, and standard error; -1 once ended */
    struct buffer pending[2];
    char last_word[ERROR_MESSAGE_BYTES];
};

static char *search_path(void)
{
    return string_format("%s:" USUAL_PATH, getenv("PATH") ?: "");
}

char *tool_find(const char *name)
{
    auto_free char *folders = search_path();
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;) {
        auto_free char *path = string_format("%s/%s", folder, name);
        if (folder[0] == '/' && access(path, X_OK) == 0)
            return take_pointer(&path);
    }
    return NULL;
}

/* As fork. The other threads are gone in the child, which may therefore only make system calls. */
static pid_t clone_process(bool is_enclosed)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD | (is_enclosed ? ENCLOSURE : 0), 0, 0, 0, 0);
}

static bool mount_own_proc(void)
{
    return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
           mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

bool tool_can_be_enclosed(void)
{
    pid_t pid = clone_process(true);
    if (pid == 0)
        syscall(SYS_exit_group, mount_own_proc() ? 0 : COULD_NOT_START);
    int status;
    return pid > 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && status == 0;
}

static void become_tool(const struct tool_run *run, const char *path, const char *const *env,
                        const int stdio[3])
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setsid();
    setpriority(PRIO_PROCESS, 0, NICENESS);
    fd_write_all(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", strlen("1000"));

    bool is_ready = chdir(run->folder) == 0 && (!run->is_enclosed || mount_own_proc());
    for (int fd = 0; is_ready && fd <= STDERR_FILENO; fd++)
        is_ready = dup2(stdio[fd], fd) == fd;
    close_range(STDERR_FILENO + 1, ~0U, 0);
    if (is_ready)
        execve(path, (char *const *)run->arguments, (char *const *)env);
    syscall(SYS_exit_group, COULD_NOT_START);
}

static const char **make_environment(struct arena *arena, const struct tool_run *run)
{
    size_t count = 0;
    while (run->variables != NULL && run->variables[count] != NULL)
        count++;
    const char **env = arena_array(arena, const char *, count + ARRAY_LENGTH(passed_variables) + 5);
    for (size_t i = 0; i < count; i++)
        env[i] = run->variables[i];

    const char *folder = run->folder;
    auto_free char *path = search_path();
    env[count++] = arena_format(arena, "PATH=%s", path + (path[0] == ':'));
    env[count++] = arena_format(arena, "HOME=%s", folder);
    env[count++] = arena_format(arena, "TMPDIR=%s", folder);
    env[count++] = arena_format(arena, "XDG_RUNTIME_DIR=%s", folder);
    for (size_t i = 0; i < ARRAY_LENGTH(passed_variables); i++) {
        const char *value = getenv(passed_variables[i]);
        if (value != NULL)
            env[count++] = arena_format(arena, "%s=%s", passed_variables[i], value);
    }
    return env;
}

static bool child_start(struct child *child, struct error *err)
{
    const struct tool_run *run = child->run;
    auto_free char *path = tool_find(run->arguments[0]);
    if (path == NULL)
        return error_set(err, "%s is not installed", run->arguments[0]);
    auto_arena struct arena arena = {0};
    const char **env = make_environment(&arena, run);

    int stdio[3] = {open("/dev/null", O_RDONLY | O_CLOEXEC), -1, -1};
    for (size_t i = 0; i < ARRAY_LENGTH(child->pipes); i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            break;
        child->pipes[i] = (struct pollfd){ends[0], POLLIN};
        stdio[i + 1] = ends[1];
    }
    child->pid = stdio[STDERR_FILENO] < 0 ? -1 : clone_process(run->is_enclosed);
    if (child->pid == 0)
        become_tool(run, path, env, stdio);
    for (size_t i = 0; i < ARRAY_LENGTH(stdio); i++)
        fd_close(&stdio[i]);
    return child->pid > 0 || error_errno(err, "start %s", path);
}

/* Without a terminal they log as `time="..." level=fatal msg="..."`. */
static const char *strip_logging(char *line)
{
    char *message = text_starts_with(line, "time=\"") ? strstr(line, " msg=\"") : NULL;
    if (message == NULL)
        return line;
    char *end = line;
    for (const char *at = message + strlen(" msg=\""); *at != '\0' && *at != '"'; at++) {
        bool is_escaped = at[0] == '\\' && at[1] != '\0';
        at += is_escaped;
        *end++ = (char)(is_escaped && *at == 'n' ? ' ' : *at);
    }
    *end = '\0';
    return line;
}

static void child_pass_lines(struct child *child, size_t stream, bool has_ended)
{
    struct buffer *pending = &child->pending[stream];
    while (pending->length > 0) {
        const char *newline = memchr(pending->data, '\n', pending->length);
        if (newline == NULL && !has_ended && pending->length < LINE_MAX_BYTES)
            return;
        size_t length = newline == NULL ? pending->length : (size_t)(newline - pending->data);
        auto_free char *raw = string_copy_bytes(pending->data, length);
        buffer_consume(pending, length + (newline != NULL));
        const char *line = strip_logging(raw);
        if (stream == 1 && *line != '\0')
            text_copy(child->last_word, sizeof(child->last_word), line);
        child->run->on_line(line, child->run->context);
    }
}

static void child_read(struct child *child, size_t stream)
{
    struct buffer *output = stream == 0 ? child->run->output : NULL;
    struct buffer *into = output ?: &child->pending[stream];
    ssize_t length =
        TEMP_FAILURE_RETRY(read(child->pipes[stream].fd, buffer_reserve(into, PIPE_BUF), PIPE_BUF));
    buffer_advance(into, (size_t)MAX(length, 0));
    if (length <= 0 || into->length > OUTPUT_MAX_BYTES)
        fd_close(&child->pipes[stream].fd);
    child_pass_lines(child, stream, length <= 0);
}

/* Returns its wait status. SIGTERM comes first, on which buildah removes a step's cgroup. */
static int child_follow(struct child *child)
{
    const struct tool_run *run = child->run;
    int64_t kill_at_ms = 0;
    for (;;) {
        bool is_silent = child->pipes[0].fd < 0 && child->pipes[1].fd < 0;
        int status;
        if (is_silent && waitpid(child->pid, &status, WNOHANG) == child->pid)
            return status;
        int64_t now_ms = clock_monotonic_ms();
        if (kill_at_ms == 0 && (atomic_load(run->cancelled) || now_ms >= run->deadline_ms)) {
            kill(child->pid, SIGTERM);
            kill_at_ms = now_ms + STOP_GRACE_MS;
        } else if (kill_at_ms != 0 && now_ms >= kill_at_ms) {
            kill(-child->pid, SIGKILL);
        }
        if (poll(child->pipes, ARRAY_LENGTH(child->pipes), is_silent ? 1 : LOOK_INTERVAL_MS) <= 0)
            continue;
        for (size_t i = 0; i < ARRAY_LENGTH(child->pipes); i++) {
            if (child->pipes[i].revents != 0)
                child_read(child, i);
        }
    }
}

static bool child_explain(const struct child *child, int status, struct error *err)
{
    const char *name = child->run->arguments[0];
    const char *word = child->last_word;
    if (clock_monotonic_ms() >= child->run->deadline_ms) {
        errno = ETIMEDOUT;
        return error_errno(err, "%s", name);
    }
    if (WIFSIGNALED(status))
        return error_set(err, "%s was ended by signal %d", name, WTERMSIG(status));
    if (*word == '\0')
        return error_set(err, "%s failed with status %d", name, WEXITSTATUS(status));
    return error_set(err, "%s", word + (text_starts_with(word, "Error: ") ? strlen("Error: ") : 0));
}

bool tool_run(const struct tool_run *run, struct error *err)
{
    struct child child = {.run = run, .pipes = {{-1}, {-1}}};
    bool has_started = child_start(&child, err);
    int status = has_started ? child_follow(&child) : 0;
    for (size_t i = 0; i < ARRAY_LENGTH(child.pipes); i++) {
        fd_close(&child.pipes[i].fd);
        buffer_fini(&child.pending[i]);
    }
    return has_started && (status == 0 || child_explain(&child, status, err));
}
