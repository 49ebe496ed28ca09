/* What the kernel has counted about a process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

pid_t process_parent(pid_t pid);
/* Its own pages, and its share of those that it has in common with others. */
uint64_t process_pss_bytes(pid_t pid);
/* How often any of its threads has left the CPU. This stays the same only while all sleep. */
uint64_t process_context_switches(pid_t pid);
