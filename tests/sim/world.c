#include "world.h"

#include <inttypes.h>
#include <stdio.h>

#include "unit/test.h"

const char *const player_names[] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"};

/* SplitMix64. */
uint64_t world_random(struct world *world, uint64_t below)
{
    uint64_t bits = world->random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % below;
}

bool world_chance(struct world *world, unsigned percent)
{
    return world_random(world, 100) < percent;
}

void world_fail(const struct world *world, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    fail_msg("at step %u: %s (repeat it with LODGE_SEED=%" PRIu64 ")", world->step, message,
             world->seed);
    abort();
}
