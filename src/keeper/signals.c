#include "keeper/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static void on_signal(void *context)
{
    struct signals *signals = context;
    struct signalfd_siginfo info;
    if (read(watch_fd(signals->watch), &info, sizeof(info)) != sizeof(info))
        return;
    if (info.ssi_signo == SIGCHLD)
        signals->on_child(signals->context);
    else if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT)
        signals->on_stop(signals->context);
}

bool signals_open(struct signals *signals, uv_loop_t *loop, struct error *err)
{
    static const int caught[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LENGTH(caught); i++)
        sigaddset(&set, caught[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);

    int fd = signalfd(-1, &set, SFD_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "watch for signals");
    signals->watch = watch_take(loop, fd, UV_READABLE, on_signal, signals);
    return true;
}

void signals_close(struct signals *signals)
{
    watch_close(&signals->watch);
}
