#include "model/manifest/access_keys.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/units.h"

enum {
    DEFAULT_TICKET_LIFETIME_MS = MINUTE_MS,
    DEFAULT_ROSTER_TIMEOUT_MS = 45 * SECOND_MS,
    PLAYERS_ROOMS_MAX = 1000 * 1000,
    RATE_MAX_COUNT = 1000 * 1000,
    RATE_MAX_PERIOD_MS = DAY_MS,
};

static const struct access_rules default_access = {
    .join = JOIN_ANY,
    .create = CREATE_ANY,
    .max_rooms = 100,
    .player_calls = {300, MINUTE_MS},
    .player_rooms = {10, MINUTE_MS},
    .address_calls = {3000, MINUTE_MS},
    .address_rooms = {30, MINUTE_MS},
    .address_logins = {120, MINUTE_MS},
};

void access_keys_set_defaults(struct manifest *manifest)
{
    manifest->access = default_access;
    manifest->ticket_lifetime_ms = DEFAULT_TICKET_LIFETIME_MS;
    manifest->roster_timeout_ms = DEFAULT_ROSTER_TIMEOUT_MS;
}

/* 0 for false, 1 for the word `between`, and 2 for true. */
static bool read_degree(struct reading *reading, struct field field, const char *between,
                        size_t *degree)
{
    const char *const choices[] = {"false", between, "true"};
    *degree = field_is_one_of(field, FIELD_TRUE) ? 2 : 0;
    return field_is_one_of(field, FIELD_TRUE FIELD_FALSE) ||
           field_choice(reading, field, choices, ARRAY_LENGTH(choices), degree);
}

static bool read_join(struct reading *reading, struct field field)
{
    size_t degree;
    if (!read_degree(reading, field, "invited", &degree))
        return false;
    reading->manifest->access.join = (enum join_access)degree;
    return true;
}

static bool read_create(struct reading *reading, struct field field)
{
    size_t degree;
    if (!read_degree(reading, field, "matchmaking", &degree))
        return false;
    reading->manifest->access.create = (enum create_access)degree;
    return true;
}

static bool read_config(struct reading *reading, struct field field)
{
    return field_bool(reading, field, &reading->manifest->access.may_set_config);
}

static bool read_max_rooms(struct reading *reading, struct field field)
{
    return field_count(reading, field, 1, PLAYERS_ROOMS_MAX, &reading->manifest->access.max_rooms);
}

/* "300/m", "300 / minute", "5/10m". */
static bool rate_parse(const char *text, struct rate *rate)
{
    const char *slash = strchr(text, '/');
    if (slash == NULL)
        return false;
    const char *unit = slash + 1 + strspn(slash + 1, " ");
    size_t length = (size_t)(slash - text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    auto_free char *digits = string_copy_bytes(text, length);
    auto_free char *period = string_format("%s%s", isalpha((unsigned char)*unit) ? "1" : "", unit);

    uint64_t count;
    struct error ignored;
    if (!number_parse(digits, RATE_MAX_COUNT, &count) ||
        !duration_parse(period, &rate->period_ms, &ignored))
        return false;
    rate->count = (uint32_t)count;
    return count > 0 && rate->period_ms >= SECOND_MS && rate->period_ms <= RATE_MAX_PERIOD_MS;
}

static bool read_rate(struct reading *reading, struct field field, struct rate *rate)
{
    const char *text;
    *rate = (struct rate){0};
    if (field_is_one_of(field, "off never none unlimited "))
        return true;
    return field_text(reading, field, &text) &&
           (rate_parse(text, rate) ||
            field_fail(reading, field,
                       "`%s` must be `off` or a rate like 10/s, 300/m or 5/10m (1 to %d times, in "
                       "a second to a day), not `%s`",
                       field.path, RATE_MAX_COUNT, text));
}

static bool read_player_calls(struct reading *reading, struct field field)
{
    return read_rate(reading, field, &reading->manifest->access.player_calls);
}

static bool read_player_rooms(struct reading *reading, struct field field)
{
    return read_rate(reading, field, &reading->manifest->access.player_rooms);
}

static bool read_address_calls(struct reading *reading, struct field field)
{
    return read_rate(reading, field, &reading->manifest->access.address_calls);
}

static bool read_address_rooms(struct reading *reading, struct field field)
{
    return read_rate(reading, field, &reading->manifest->access.address_rooms);
}

static bool read_address_logins(struct reading *reading, struct field field)
{
    return read_rate(reading, field, &reading->manifest->access.address_logins);
}

static bool read_per_player(struct reading *reading, struct field field)
{
    static const struct key keys[] = {
        {"calls", read_player_calls, "requests "},
        {"rooms", read_player_rooms, "creates "},
        {0},
    };
    return field_read_keys(reading, field, keys);
}

static bool read_per_address(struct reading *reading, struct field field)
{
    static const struct key keys[] = {
        {"calls", read_address_calls, "requests "},
        {"rooms", read_address_rooms, "creates "},
        {"logins", read_address_logins},
        {0},
    };
    return field_read_keys(reading, field, keys);
}

bool access_key_read(struct reading *reading, struct field field)
{
    static const struct key keys[] = {
        {"join", read_join},
        {"create", read_create},
        {"config", read_config},
        {"max_rooms", read_max_rooms},
        {"per_player", read_per_player, "per_user "},
        {"per_address", read_per_address, "per_ip "},
        {0},
    };
    return field_read_keys(reading, field, keys);
}

static bool read_ticket_lifetime(struct reading *reading, struct field field)
{
    return field_duration_within(reading, field, SECOND_MS, HOUR_MS,
                                 &reading->manifest->ticket_lifetime_ms);
}

bool tickets_key_read(struct reading *reading, struct field field)
{
    static const struct key keys[] = {{"lifetime", read_ticket_lifetime, "ttl timeout "}, {0}};
    return field_read_keys(reading, field, keys);
}

static bool read_roster_timeout(struct reading *reading, struct field field)
{
    return field_duration_within(reading, field, SECOND_MS, HOUR_MS,
                                 &reading->manifest->roster_timeout_ms);
}

bool matches_key_read(struct reading *reading, struct field field)
{
    static const struct key keys[] = {{"roster_timeout", read_roster_timeout, "timeout "}, {0}};
    return field_read_keys(reading, field, keys);
}
