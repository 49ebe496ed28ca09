#include "base/clock.h"

#include <time.h>

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

int64_t clock_monotonic_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}

struct instant clock_now(void)
{
    return (struct instant){.monotonic_ms = clock_monotonic_ms(), .wall_ms = clock_wall_ms()};
}

static void put_digits(char *text, int count, int value)
{
    for (int i = count - 1; i >= 0; i--, value /= 10)
        text[i] = (char)('0' + value % 10);
}

struct timestamp timestamp_of(int64_t wall_ms)
{
    wall_ms = wall_ms < 0 ? 0 : wall_ms;
    time_t seconds = (time_t)(wall_ms / SECOND_MS);
    struct tm parts = {0};
    gmtime_r(&seconds, &parts);

    struct timestamp stamp = {"0000-00-00T00:00:00.000Z"};
    put_digits(stamp.text, 4, parts.tm_year + 1900);
    put_digits(stamp.text + 5, 2, parts.tm_mon + 1);
    put_digits(stamp.text + 8, 2, parts.tm_mday);
    put_digits(stamp.text + 11, 2, parts.tm_hour);
    put_digits(stamp.text + 14, 2, parts.tm_min);
    put_digits(stamp.text + 17, 2, parts.tm_sec);
    put_digits(stamp.text + 20, 3, (int)(wall_ms % SECOND_MS));
    return stamp;
}
