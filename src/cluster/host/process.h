/* What /proc says of processes. Every call blocks briefly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
    pid_t session;
    uid_t uid;            /* the real one */
    uint64_t start_ticks; /* since boot; with the pid, it names one process for good */
};

/* False if there is no such process, or only its exit status is left. */
bool process_read(struct process *process, pid_t pid);
/* Every process that process_read finds. The caller frees them. False if /proc cannot be read. */
bool process_list(struct process **processes, size_t *count);

/* Whether it was started with `entry`, which is "NAME=value", in its environment. */
bool process_has_variable(const struct process *process, const char *entry);
/* Whether a thread of it or of a descendant is on a CPU, or waits for one. Looks at no more than
 * `*threads_left` threads, and takes those off. */
bool process_tree_is_runnable(pid_t pid, size_t *threads_left);
/* Sends SIGKILL, unless its pid has since passed to another process. */
void process_kill(const struct process *process);
