/* Numbers, durations and sizes as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Decimal digits only. False if there is anything else, or the value is above `max`. */
bool number_parse(const char *text, uint64_t max, uint64_t *value);

/* "90" (seconds), "1.5h", "1m30s", "1m 30s", "250ms", "5 minutes"; up to ten years. */
bool duration_parse(const char *text, int64_t *duration_ms, struct error *err);

/* "512", "256M", "256MB", "256Mi", "1.5 GiB". Every unit is a power of 1024. */
bool size_parse(const char *text, uint64_t *size_bytes, struct error *err);

/* Cores: "2", "0.5", "500m", "2 cores". */
bool cpu_parse(const char *text, uint32_t *millicores, struct error *err);

struct unit_text {
    char text[40];
};

/* "1m30s", "250ms" */
struct unit_text duration_text(int64_t duration_ms);
/* "1.5 GiB", "12 bytes" */
struct unit_text size_text(uint64_t size_bytes);
