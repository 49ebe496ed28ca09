/* The CPU and memory that this process and its children can have: the machine's, or less where a
 * cgroup of either version limits them. Every call blocks briefly.
 *
 * `root` comes before /proc and /sys/fs/cgroup, and is "" for the real ones.
 */
#pragma once

#include <stdint.h>

uint32_t resources_cpu_millicores(const char *root);

/* Each is UINT64_MAX if it cannot be told. */
struct memory_figures {
    uint64_t total_bytes;
    uint64_t available_bytes; /* with the cached files that the kernel would drop */
};

struct memory_figures resources_memory(const char *root);
