#include "base/descriptors.h"

#include <limits.h>
#include <sys/resource.h>

#include "base/memory.h"

size_t descriptor_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, INT_MAX);
}

void descriptor_limit_raise(size_t wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = MIN(wanted, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
