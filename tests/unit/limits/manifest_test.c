/* The limits of docs/manifest.md. */
#include "base/units.h"
#include "model/manifest/manifest.h"
#include "unit/limits/bound.h"

#define APP "app: arena\n"
#define GAME APP "command: ./arena\n"
#define JOINED GAME "players:\n  left: b\n  joined: "
#define HOOK GAME "hooks:\n  authorize:\n    url: http://127.0.0.1/\n    "
#define WORLD GAME "always_on:\n  world:\n    "
#define RELAY GAME "edge: both\nrelay:\n  "
#define ALIASES GAME "compat: [multiplay]\naliases:\n  "
#define DAYS(count) ((count) * (size_t)DAY_MS)
#define MILLION 1000000

static bool parse(const struct buffer *text, struct error *err)
{
    struct manifest *manifest = manifest_parse("lodge.yaml", text->data, text->length, err);
    bool is_accepted = manifest != NULL;
    manifest_free(manifest);
    return is_accepted;
}

static bool parse_number(size_t number, const void *pattern, struct error *err)
{
    auto_buffer struct buffer text = {0};
    append_numbered(&text, pattern, number);
    return parse(&text, err);
}

static void numbers_hold_at_both_ends_of_their_range(void **state)
{
    static const struct {
        const char *text;
        size_t least, most;
        const char *refusal;
    } ranges[] = {
        {GAME "warm: @", 0, MILLION, "up to 1000000"},
        {GAME "warm: @%", 0, 1000, "up to 1000%"},
        {GAME "warm: auto\nmin_warm: @", 0, MILLION, "to 1000000"},
        {GAME "max_servers: @", 1, MILLION, "to 1000000"},
        {GAME "players: {max: @}", 1, MILLION, "to 1000000"},
        {GAME "rooms_per_server: @", 1, 10000, "to 10000"},
        {GAME "shrink_after: @ms", 0, DAYS(1), "to 24h"},
        {GAME "queue_timeout: @ms", 0, DAYS(3650), "ten years"},
        {GAME "ready: {timeout: @ms}", 1, DAYS(3650), "ten years"},
        {GAME "ports: [{name: a, listen: @}]", 1, 65535, "to 65535"},
        {GAME "resources: {cpu: @m}", 0, 100000 * 1000, "100000 cores"},
        {GAME "resources: {memory: @}", MIB, 1024 * GIB * 1024, "1024T"},
        {GAME "resources: {disk: @}", MIB, 64 * GIB * 1024, "to 64 TiB"},
        {GAME "resources: {processes: @}", 1, MILLION, "to 1000000"},
        {GAME "saves: {max_size: @}", 1, 256 * GIB, "to 256 GiB"},
        {GAME "saves: {keep: @}", 1, 100, "to 100"},
        {GAME "saves: {interval: @ms}", SECOND_MS, DAYS(7), "to 168h"},
        {GAME "restart: {limit: @}", 1, 1000, "to 1000"},
        {GAME "restart: {backoff: @ms}", 0, 5 * MINUTE_MS, "to 5m"},
        {GAME "tickets: {lifetime: @ms}", SECOND_MS, HOUR_MS, "to 1h"},
        {GAME "matches: {roster_timeout: @ms}", SECOND_MS, HOUR_MS, "to 1h"},
        {GAME "health_timeout: @ms", SECOND_MS, DAYS(1), "to 24h"},
        {GAME "health_pings: {initial_delay: @ms}", 0, DAYS(1), "to 24h"},
        {GAME "health_pings: {period: @ms}", SECOND_MS, DAYS(1), "to 24h"},
        {GAME "health_pings: {threshold: @}", 1, 1000, "to 1000"},
        {GAME "login: {token_lifetime: @ms}", SECOND_MS, DAYS(365), "to 8760h"},
        {GAME "access: {max_rooms: @}", 1, MILLION, "to 1000000"},
        {GAME "access: {per_player: {calls: @/m}}", 1, MILLION, "1000000"},
        {GAME "access: {per_player: {calls: 1/@ms}}", SECOND_MS, DAYS(1), "a second to a day"},
        {GAME "counters: {a: {capacity: @}}", 0, ((size_t)1 << 53) - 1, "9007199254740991"},
        {GAME "lists: {a: {capacity: @}}", 0, 1000, "1000"},
        {WORLD "count: @", 0, 1000, "to 1000"},
        {WORLD "count: {eu: @}", 0, 1000, "to 1000"},
        {WORLD "players_per_room: 1\n    max_count: @", 1, 1000, "to 1000"},
        {WORLD "players_per_room: @", 1, MILLION, "to 1000000"},
        {HOOK "timeout: @ms", 100, 30 * SECOND_MS, "to 30s"},
        {HOOK "cache: @ms", 0, HOUR_MS, "to 1h"},
        {RELAY "flows_per_address: @", 1, MILLION, "to 1000000"},
        {RELAY "flows_per_room: @", 1, MILLION, "to 1000000"},
        {RELAY "packets_per_address: @", 1, 100 * MILLION, "to 100000000"},
        {RELAY "packets_per_room: @", 1, 100 * MILLION, "to 100000000"},
        {RELAY "flow_timeout: @ms", SECOND_MS, HOUR_MS, "to 1h"},
        {JOINED "a{@}", 0, 255, "limit of 255"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(ranges); i++) {
        struct error err;
        const char *text = ranges[i].text;
        assert_bound(parse_number, text, ranges[i].most, ranges[i].refusal);
        if (!parse_number(ranges[i].least, text, &err))
            fail_msg("%s\nrefused its least: %s", text, err.message);
        if (ranges[i].least > 0 && parse_number(ranges[i].least - 1, text, &err))
            fail_msg("%s\ntook less than its least", text);
    }
}

struct series {
    const char *before, *item, *after;
    size_t most;
    const char *refusal;
    const char *closer; /* one for each item, or NULL */
};

static bool parse_series(size_t count, const void *context, struct error *err)
{
    const struct series *series = context;
    auto_buffer struct buffer text = {0};
    buffer_append_text(&text, series->before);
    append_repeated(&text, series->item, count);
    buffer_append_text(&text, series->after);
    append_repeated(&text, series->closer ?: "", count);
    return parse(&text, err);
}

static void lengths_and_counts_hold_up_to_their_limit(void **state)
{
    static const struct series all[] = {
        {GAME "#", "x", "", 256 * KIB - (sizeof(GAME "#") - 1), "limit of 256 KiB"},
        {GAME "x-deep: ", "[", "", 32, "limit of 32 levels", "]"},
        {"command: ./a\napp: ", "a", "", 63, "63"},
        {GAME "ports: [", "{name: p@},", "]", 16, "limit of 16"},
        {GAME "profiles: {", "p@: {},", "}", 256, "limit of 256"},
        {APP "command: [", "a,", "]", 4096, "limit of 4096 words"},
        {APP "command:", " a", "", 4096, "limit of 4096 words"},
        {APP "command: ./a ", "x", "", 100 * KIB, "limit of 100 KiB"},
        {APP "command: ./a ", "${APP}", "", 4096, "limit of 4096"},
        {GAME "env: {", "V@: a,", "}", 1024, "limit of 1024 variables"},
        {GAME "env: [", "V@=a,", "]", 1024, "limit of 1024 variables"},
        {GAME "env: {A: ", "x", "}", 100 * KIB, "limit of 100 KiB"},
        {GAME "warm: {", "r@: 1,", "}", 256, "limit of 256 regions"},
        {APP "image: ", "x", "", 1024, "1024 bytes"},
        {APP "dockerfile: ", "x", "", 1024, "1024 bytes"},
        {GAME "persist: ", "x", "", 1024, "1024 bytes"},
        {APP "dockerfile: D\nbuild_args: {", "A@: a,", "}", 256, "up to 256"},
        {GAME "always_on: {", "s@: {},", "}", 256, "limit of 256 sets"},
        {WORLD "count: {", "r@: 1,", "}", 256, "limit of 256 regions"},
        {GAME "ready: {type: probe, send: ", "ff", "}", 1400, "limit of 1400 bytes"},
        {GAME "ready: {type: probe, send: ff, expect: ", "ff", "}", 1400, "limit of 1400 bytes"},
        {GAME "stop: {stdin: ", "x", "}", 1024, "limit of 1024 bytes"},
        {GAME "hooks: {events: 'http://127.0.0.1/", "x", "'}", 2048 - 17, "limit of 2048 bytes"},
        {JOINED, "x", "", 1024, "limit of 1024 bytes"},
        {JOINED "a{254}a{254}a{254}", "x", "", 1024 - 3 * 256, "written out"},
        {JOINED, "(", "a", 16, "limit of 16", ")"},
        {JOINED, "a\\b", "", 8, "limit of 8"},
        {ALIASES "apps: [", "a@,", "]", 256, "limit of 256"},
        {ALIASES "regions: {", "r@: eu,", "}", 256, "limit of 256"},
        {ALIASES "profiles: {", "@: default,", "}", 256, "limit of 256"},
        {ALIASES "apps: [", "é", "]", 128, "128"},
        {GAME "labels: {", "l@: a,", "}", 128, "limit of 128"},
        {GAME "annotations: {", "a@: a,", "}", 128, "limit of 128"},
        {GAME "counters: {", "c@: {},", "}", 128, "limit of 128"},
        {GAME "lists: {", "l@: {},", "}", 128, "limit of 128"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(all); i++)
        assert_bound(parse_series, &all[i], all[i].most, all[i].refusal);
}

static void aliases_are_counted_as_if_written_out(void **state)
{
    /* A value counts as its text and one byte more, and the rest of the file as under 1 KiB. */
    auto_free char *before = string_format(GAME "x-kib: [&kib %01023d", 0);
    assert_bound(parse_series, &(struct series){before, ", *kib", "]"}, 1024 - 2, "limit of 1 MiB");
}

/* Counts a warning as a refusal. */
static bool parse_without_warning(size_t length, const void *context, struct error *err)
{
    auto_buffer struct buffer text = {0};
    buffer_append_text(&text, APP "command: ./a ${ROOM_CONFIG}\nidle_timeout: never\n");
    buffer_format(&text, "always_on: {world: {config: x%0*d}}", (int)(length - strlen("\"x\"")), 0);
    struct manifest *manifest = manifest_parse("lodge.yaml", text.data, text.length, err);
    assert_non_null(manifest);
    bool is_quiet = manifest->warning_count == 0 || error_set(err, "%s", manifest->warnings[0]);
    manifest_free(manifest);
    return is_quiet;
}

static void a_config_too_large_for_its_variable_still_parses_with_a_warning(void **state)
{
    assert_bound(parse_without_warning, NULL, 100 * KIB, "limit of 100 KiB");
}

static size_t count_warnings_shown(size_t count)
{
    auto_buffer struct buffer text = {0};
    buffer_append_text(&text, GAME "profiles:\n");
    append_repeated(&text, "  empty@:\n", count);
    struct manifest *manifest = manifest_parse("", text.data, text.length, &(struct error){0});
    assert_non_null(manifest);
    size_t shown_count = manifest->warning_count;
    manifest_free(manifest);
    return shown_count;
}

static void the_first_32_warnings_are_shown(void **state)
{
    assert_int_equal(count_warnings_shown(32), 32);
    assert_int_equal(count_warnings_shown(33), 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_hold_at_both_ends_of_their_range),
        cmocka_unit_test(lengths_and_counts_hold_up_to_their_limit),
        cmocka_unit_test(aliases_are_counted_as_if_written_out),
        cmocka_unit_test(a_config_too_large_for_its_variable_still_parses_with_a_warning),
        cmocka_unit_test(the_first_32_warnings_are_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
