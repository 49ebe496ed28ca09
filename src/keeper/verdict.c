#include "keeper/verdict.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    /* What shells and the dynamic loader exit with. */
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct ending verdict_with_status(struct ending ending, int status)
{
    ending.has_exit_code = WIFEXITED(status);
    ending.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return ending;
}

/* The text from the end of `before` to the next of `stops`, or NULL. */
static const char *text_after(struct arena *arena, const char *log, const char *before,
                              const char *stops)
{
    const char *found = strstr(log, before);
    if (found == NULL)
        return NULL;
    found += strlen(before);
    return arena_string_bytes(arena, found, strcspn(found, stops));
}

/* The loader's own words are the one sure sign, since a script may have chosen the program and
 * where its libraries are looked for. */
static const char *explain_loader(struct arena *arena, const char *log)
{
    const char *library = text_after(arena, log, "error while loading shared libraries: ", ":\n");
    if (library == NULL)
        library = text_after(arena, log, "Error loading shared library ", ":\n");
    if (library != NULL)
        return arena_format(arena,
                            "the game needs the shared library %s, which is missing or unusable on "
                            "this machine; install it, or put it in the build and set "
                            "LD_LIBRARY_PATH under `env`",
                            library);

    const char *version = text_after(arena, log, ": version `", "'\n");
    if (version != NULL && strstr(log, "' not found (required by ") != NULL)
        return arena_format(arena,
                            "the game needs %s, which is newer than this machine's shared "
                            "libraries; build it on an older system, or link it statically",
                            version);
    return NULL;
}

static const char *signal_text(struct arena *arena, int signal)
{
    if (sigabbrev_np(signal) == NULL)
        return arena_format(arena, "signal %d", signal);
    return arena_format(arena, "SIG%s (%s)", sigabbrev_np(signal), sigdescr_np(signal));
}

static const char *explain_signal(struct arena *arena, int signal, const char *when)
{
    const char *hint = "";
    if (signal == SIGKILL)
        hint = "; Lodge did not send it, so the machine may have run out of memory";
    else if (signal == SIGILL)
        hint = "; it may use instructions that this machine's CPU lacks";
    return arena_format(arena, "the game was killed by %s%s%s", signal_text(arena, signal), when,
                        hint);
}

static const char *explain_code(struct arena *arena, int code, const char *when)
{
    const char *hint = "";
    if (code == STATUS_NOT_RUNNABLE)
        hint = "; from a script, that means that a file it runs is not executable";
    else if (code == STATUS_NOT_FOUND)
        hint = "; from a script, that means that a command it runs was not found";
    else if (code > STATUS_SIGNAL_BASE && code <= STATUS_SIGNAL_BASE + SIGSYS)
        hint = arena_format(arena, "; from a script, that means that its program was killed by %s",
                            signal_text(arena, code - STATUS_SIGNAL_BASE));
    return arena_format(arena, "the game exited with status %d%s%s", code, when, hint);
}

static const char *explain(struct arena *arena, int status, bool was_ready, const char *log)
{
    const char *when = was_ready ? "" : " before it was ready";
    if (WIFSIGNALED(status))
        return explain_signal(arena, WTERMSIG(status), when);

    const char *loader = was_ready ? NULL : explain_loader(arena, log);
    if (loader != NULL)
        return loader;
    if (WEXITSTATUS(status) == 0 && !was_ready)
        return "the game exited with status 0 before it was ready; a server has to keep running, "
               "in the foreground";
    return explain_code(arena, WEXITSTATUS(status), when);
}

struct ending verdict_of_exit(struct arena *arena, int status, bool was_ready, const char *log_tail)
{
    struct ending ending = {
        .reason = END_START_FAILED,
        .message = explain(arena, status, was_ready, log_tail),
    };
    if (was_ready)
        ending.reason = status == 0 ? END_FINISHED : END_CRASHED;
    return verdict_with_status(ending, status);
}
