#include "keeper/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "keeper/command/missing.h"
#include "keeper/command/program.h"

static bool is_file(const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

static char *find_on_path(const char *name, const char *path)
{
    auto_free char *folders = string_copy(path);
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;) {
        auto_free char *file = string_format("%s/%s", folder[0] == '\0' ? "." : folder, name);
        if (access(file, X_OK) == 0 && is_file(file))
            return take_pointer(&file);
    }
    return NULL;
}

static char *find_command(const char *name, const char *path)
{
    if (strchr(name, '/') != NULL)
        return string_copy(name);
    char *file = find_on_path(name, path);
    return file != NULL ? file : string_format("./%s", name);
}

/* Archives made on Windows lose it. Only a file of the game's own view is changed. */
static void restore_execute_bit(const char *file, mode_t mode)
{
    auto_free char *view = getcwd(NULL, 0);
    auto_free char *target = realpath(file, NULL);
    if (view != NULL && target != NULL && text_starts_with(target, view) &&
        target[strlen(view)] == '/')
        chmod(target, (mode & ACCESSPERMS) | S_IXUSR | S_IXGRP | S_IXOTH);
}

static void read_program(struct program *program, const char *name, const char *file)
{
    *program = (struct program){.name = name};
    auto_close int fd = is_file(file) ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t count = fd < 0 ? 0 : fd_read_full(fd, program->head, PROGRAM_HEAD_BYTES);
    program->length = (size_t)MAX(count, 0);
}

/* The kernel starts these scripts happily, and what they then print explains little. */
static bool check_script(const struct program *program, const struct invocation *invocation,
                         struct error *err)
{
    static const char *const shells[] = {"sh", "bash", "dash"};
    const char *script = invocation->arguments[1];
    if (script != NULL && text_index(shells, ARRAY_LENGTH(shells), basename(program->name)) >= 0) {
        struct program inner;
        read_program(&inner, script, script);
        return program_check_line_ends(&inner, err);
    }

    if (!text_starts_with(program->head, "#!"))
        return true;
    if (!program_check_line_ends(program, err))
        return false;
    auto_free char *interpreter = program_env_interpreter(program);
    auto_free char *file = interpreter == NULL ? NULL : find_on_path(interpreter, invocation->path);
    return interpreter == NULL || file != NULL || program_explain(program, ENOENT, err);
}

static bool execute_with_shell(char *file, const struct invocation *invocation, struct error *err)
{
    size_t count = 0;
    while (invocation->arguments[count] != NULL)
        count++;
    auto_free char **arguments = memory_new((count + 2) * sizeof(char *));
    memcpy(arguments + 1, invocation->arguments, count * sizeof(char *));
    arguments[0] = _PATH_BSHELL;
    arguments[1] = file;
    execve(_PATH_BSHELL, arguments, invocation->environment);
    return error_errno(err, "run `%s` with " _PATH_BSHELL, file);
}

bool command_execute(const struct invocation *invocation, struct error *err)
{
    const char *name = invocation->arguments[0];
    auto_free char *file = find_command(name, invocation->path);
    struct stat st;
    if (stat(file, &st) < 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            return missing_explain(name, invocation->path, err);
        return error_errno(err, "the game's user cannot reach the command `%s`", name);
    }
    if (S_ISDIR(st.st_mode))
        return error_set(err, "the command `%s` is a folder%s", name,
                         text_ends_with(name, ".app") ? ", and built for macOS" : "");
    if ((st.st_mode & S_IXUSR) == 0)
        restore_execute_bit(file, st.st_mode);

    struct program program;
    read_program(&program, name, file);
    if (!check_script(&program, invocation, err))
        return false;

    execve(file, invocation->arguments, invocation->environment);
    if (errno != ENOEXEC)
        return program_explain(&program, errno, err);
    return program_check_for_shell(&program, err) && execute_with_shell(file, invocation, err);
}
