/* What a server needs of its cluster, or what a cluster has. */
#pragma once

#include <stdint.h>

/* A server that names no CPU or memory needs none; a cluster that names none has no limit. */
struct capacity {
    uint32_t port_count;
    uint32_t cpu_millicores;
    uint64_t memory_bytes;
};
