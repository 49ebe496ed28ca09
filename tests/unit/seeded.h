/* Repeatable randomness for property tests. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A number below `bound`, by SplitMix64. */
static inline size_t seeded_below(uint64_t *seed, size_t bound)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (size_t)((bits ^ bits >> 31) % bound);
}
