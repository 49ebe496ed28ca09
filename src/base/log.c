#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    LINE_BYTES = 2048,
};

void log_write(const char *level, const char *format, ...)
{
    char line[LINE_BYTES];
    size_t length =
        (size_t)snprintf(line, sizeof(line), "%s %s ", timestamp_of(clock_wall_ms()).text, level);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof(line) - length, format, arguments);
    va_end(arguments);

    /* Messages quote users' text, which must not forge a line or steer a terminal. */
    for (; line[length] != '\0'; length++) {
        if ((unsigned char)line[length] < 0x20 || line[length] == 0x7f)
            line[length] = ' ';
    }
    line[length] = '\n';
    fd_write_all(STDERR_FILENO, line, length + 1);
}
