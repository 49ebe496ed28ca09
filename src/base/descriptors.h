/* The process's limit on open descriptors. */
#pragma once

#include <stddef.h>

/* At most INT_MAX. */
size_t descriptor_limit(void);
/* As far towards `wanted` as the hard limit lets it. Never lowers it. */
void descriptor_limit_raise(size_t wanted);
