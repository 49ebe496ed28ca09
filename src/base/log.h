/* Lodge's own log: one line on standard error for each call, from any thread. */
#pragma once

#include "base/memory.h"

PRINTF_LIKE(2) void log_write(const char *level, const char *format, ...);

#define log_info(...) log_write("info", __VA_ARGS__)
#define log_warning(...) log_write("warning", __VA_ARGS__)
#define log_error(...) log_write("error", __VA_ARGS__)
