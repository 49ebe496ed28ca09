#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"

#define DURATION_MAX_MS (3650.0 * DAY_MS)
#define SIZE_MAX_BYTES (1024.0 * 1024.0 * (double)GIB)

enum {
    MILLICORES_PER_CORE = 1000,
    CPU_MAX_CORES = 100 * 1000,
};

struct unit {
    const char *spellings; /* each followed by a space */
    double scale;
};

static const struct unit duration_units[] = {
    {"ms msec millisecond milliseconds ", 1},
    {"s sec secs second seconds ", SECOND_MS},
    {"m min mins minute minutes ", MINUTE_MS},
    {"h hr hrs hour hours ", HOUR_MS},
    {"d day days ", DAY_MS},
    {0},
};

static const struct unit size_units[] = {
    {"b byte bytes ", 1},
    {"k kb ki kib ", (double)KIB},
    {"m mb mi mib ", (double)MIB},
    {"g gb gi gib ", (double)GIB},
    {"t tb ti tib ", 1024.0 * (double)GIB},
    {0},
};

static const struct unit cpu_units[] = {
    {"m millicore millicores ", 1},
    {"core cores cpu cpus vcpu vcpus ", MILLICORES_PER_CORE},
    {0},
};

bool number_parse(const char *text, uint64_t max, uint64_t *value)
{
    uint64_t sum = 0;
    const char *at = text;
    for (; isdigit((unsigned char)*at); at++) {
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    }
    if (at == text || *at != '\0' || sum > max)
        return false;
    *value = sum;
    return true;
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* Not strtod, which also takes signs, exponents, hex and "inf". */
static bool read_decimal(const char **at, double *value)
{
    bool has_digit = false;
    *value = 0;
    for (; isdigit((unsigned char)**at); (*at)++, has_digit = true)
        *value = *value * 10 + (**at - '0');
    if (**at == '.') {
        double place = 1;
        for ((*at)++; isdigit((unsigned char)**at); (*at)++, has_digit = true) {
            place /= 10;
            *value += (**at - '0') * place;
        }
    }
    *at = skip_spaces(*at);
    return has_digit;
}

/* Returns the unit's scale, or 0. */
static double read_unit(const char **at, const struct unit *units)
{
    const char *word = *at;
    size_t length = 0;
    while (isalpha((unsigned char)word[length]))
        length++;
    *at = skip_spaces(word + length);

    for (const struct unit *unit = units; unit->spellings != NULL; unit++) {
        for (const char *name = unit->spellings; *name != '\0'; name += strcspn(name, " ") + 1) {
            if (strncasecmp(name, word, length) == 0 && name[length] == ' ')
                return unit->scale;
        }
    }
    return 0;
}

/* Adds up terms such as "1m30s". A number that stands alone has the scale `bare`. */
static bool read_terms(const char *text, const struct unit *units, double bare, double *sum)
{
    const char *start = skip_spaces(text);
    const char *at = start;
    *sum = 0;
    do {
        bool is_first = at == start;
        double value;
        if (!read_decimal(&at, &value))
            return false;
        double scale = is_first && *at == '\0' ? bare : read_unit(&at, units);
        if (scale == 0)
            return false;
        *sum += value * scale;
    } while (*at != '\0');
    return true;
}

static uint64_t nearest(double value)
{
    uint64_t whole = (uint64_t)value;
    return whole + (value - (double)whole >= 0.5);
}

bool duration_parse(const char *text, int64_t *duration_ms, struct error *err)
{
    double sum;
    if (!read_terms(text, duration_units, SECOND_MS, &sum))
        return error_set(err, "`%s` is not a duration; write one like 90s, 1m30s or 2h", text);
    if (sum > DURATION_MAX_MS)
        return error_set(err, "`%s` is longer than the limit of ten years", text);
    *duration_ms = (int64_t)nearest(sum);
    return true;
}

bool cpu_parse(const char *text, uint32_t *millicores, struct error *err)
{
    double sum;
    if (!read_terms(text, cpu_units, MILLICORES_PER_CORE, &sum))
        return error_set(err, "`%s` is not a number of cores; write one like 2, 0.5 or 500m", text);
    if (sum > (double)CPU_MAX_CORES * MILLICORES_PER_CORE)
        return error_set(err, "`%s` is more than the limit of %d cores", text, CPU_MAX_CORES);
    if (sum > 0 && nearest(sum) == 0)
        return error_set(err, "`%s` is less than the smallest step, a thousandth of a core", text);
    *millicores = (uint32_t)nearest(sum);
    return true;
}

bool size_parse(const char *text, uint64_t *size_bytes, struct error *err)
{
    double sum;
    if (!read_terms(text, size_units, 1, &sum))
        return error_set(err, "`%s` is not a size; write one like 256M or 1.5G", text);
    if (sum > SIZE_MAX_BYTES)
        return error_set(err, "`%s` is larger than the limit of 1024T", text);
    *size_bytes = nearest(sum);
    return true;
}

struct unit_text duration_text(int64_t duration_ms)
{
    static const struct {
        const char *name;
        int64_t scale_ms;
    } parts[] = {{"h", HOUR_MS}, {"m", MINUTE_MS}, {"s", SECOND_MS}, {"ms", 1}};

    struct unit_text out = {"0s"};
    size_t length = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
        if (duration_ms < parts[i].scale_ms)
            continue;
        length += (size_t)snprintf(out.text + length, sizeof(out.text) - length, "%" PRId64 "%s",
                                   duration_ms / parts[i].scale_ms, parts[i].name);
        duration_ms %= parts[i].scale_ms;
    }
    return out;
}

struct unit_text size_text(uint64_t size_bytes)
{
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};

    double value = (double)size_bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < ARRAY_LENGTH(names); unit++)
        value /= 1024;

    struct unit_text out;
    int decimals = value == (double)(uint64_t)value ? 0 : 1;
    snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, names[unit]);
    return out;
}
