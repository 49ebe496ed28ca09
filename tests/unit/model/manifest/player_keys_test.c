#include "unit/model/manifest/parsing.h"

#define QUIET MINIMAL "idle_timeout: never\n"

static void assert_rate(struct rate rate, uint32_t count, int64_t period_ms)
{
    assert_int_equal(rate.count, count);
    assert_int_equal(rate.period_ms, period_ms);
}

static void guests_may_play_within_limits_by_default(void **state)
{
    auto_manifest struct manifest *manifest = accept_text(MINIMAL);
    const struct access_rules *access = &manifest->access;
    assert_true(access->join == JOIN_ANY && access->create == CREATE_ANY);
    assert_false(access->may_set_config);
    assert_int_equal(access->max_rooms, 100);
    assert_rate(access->player_calls, 300, MINUTE_MS);
    assert_rate(access->player_rooms, 10, MINUTE_MS);
    assert_rate(access->address_calls, 3000, MINUTE_MS);
    assert_rate(access->address_rooms, 30, MINUTE_MS);
    assert_rate(access->address_logins, 120, MINUTE_MS);
    assert_true(manifest->login.allows_guests);
    assert_int_equal(manifest->login.token_lifetime_ms, DAY_MS);
    assert_int_equal(manifest->ticket_lifetime_ms, MINUTE_MS);
    assert_int_equal(manifest->roster_timeout_ms, 45 * SECOND_MS);
    assert_int_equal(manifest->profiles[0].launch.health_timeout_ms, 30 * SECOND_MS);
    assert_null(manifest->hooks.authorize.url);
    assert_null(manifest->hooks.events.url);
}

static void access_is_taken_as_people_spell_it(void **state)
{
    auto_manifest struct manifest *manifest =
        accept_text(MINIMAL "access:\n  join: Invited\n  create: no\n  config: yes\n"
                            "  per_player: {calls: 5/10m, rooms: off}\n"
                            "  per_address: {calls: 20 / second, rooms: 7/h}\n");
    const struct access_rules *access = &manifest->access;
    assert_true(access->join == JOIN_INVITED && access->create == CREATE_NEVER);
    assert_true(access->may_set_config);
    assert_rate(access->player_calls, 5, (int64_t)10 * MINUTE_MS);
    assert_int_equal(access->player_rooms.count, 0);
    assert_rate(access->address_calls, 20, SECOND_MS);
    assert_rate(access->address_rooms, 7, HOUR_MS);
    assert_rate(access->address_logins, 120, MINUTE_MS);
}

static void profiles_inherit_how_a_game_is_watched(void **state)
{
    auto_manifest struct manifest *manifest = accept_text(
        MINIMAL "ports: [{name: game}, {name: ask}]\nenv: {A: '${SDK_URL}${LODGE_SDK_TOKEN}'}\n"
                "ready: {type: query, confirm_rooms: true}\nhealth_timeout: never\n"
                "players: {query: A2S, query_port: ask}\nprofiles: {a: {players: {sdk: true}}}\n");
    const struct launch *launch = &manifest_profile(manifest, "a")->launch;
    assert_true(launch->ready.type == READY_QUERY && launch->ready.confirms_rooms);
    assert_true(launch->players.query == QUERY_A2S && launch->players.uses_sdk);
    assert_string_equal(launch->players.query_port, "ask");
    assert_int_equal(launch->health_timeout_ms, 0);
    assert_false(manifest->profiles[0].launch.players.uses_sdk);
    assert_int_equal(manifest->warning_count, 0);
}

static void providers_and_hooks_have_their_defaults(void **state)
{
    auto_manifest struct manifest *manifest =
        accept_text(MINIMAL "login:\n  steam: {app_id: 480, key: '${secret.STEAM_KEY}'}\n"
                            "  hook: https://example.com/in\n"
                            "hooks: {authorize: 'https://example.com/a', events: "
                            "{url: 'https://example.com/e', types: [room.ended, room.ended]}}\n");
    assert_string_equal(manifest->login.steam.key_name, "STEAM_KEY");
    assert_string_equal(manifest->login.steam.url, "https://partner.steam-api.com");
    assert_false(manifest->login.jwt.is_on);
    assert_int_equal(manifest->login.hook.timeout_ms, 5 * SECOND_MS);
    assert_int_equal(manifest->hooks.authorize.timeout_ms, 2 * SECOND_MS);
    assert_int_equal(manifest->hooks.authorize.cache_ms, 0);
    assert_int_equal(manifest->hooks.events.type_count, 1);
}

static void each_mistake_says_what_to_do(void **state)
{
    static const struct refusal refusals[] = {
        {MINIMAL "rooms_per_server: 10001\n", 3, "from 1 to 10000"},
        {MINIMAL "rooms_per_server: 2\nenv: {A: '${ROOM}'}\n", 3, "cannot go with ${ROOM}"},
        {MINIMAL "rooms_per_server: 2\nprofiles: {a: {env: {A: '${ROOM_CONFIG}'}}}\n", 3,
         "cannot go with ${ROOM_CONFIG}"},
        {MINIMAL "ready: query\n", 3, "needs a protocol"},
        {MINIMAL "players: {query: gamespy}\n", 3, "one of sqp, a2s"},
        {MINIMAL "players: {query: sqp}\nports: [{protocol: tcp}]\n", 3, "needs a UDP port"},
        {MINIMAL "players: {query: sqp, query_port: ask}\n", 3, "must name a UDP port"},
        {MINIMAL "players: {query_port: game}\n", 3, "only with `query`"},
        {MINIMAL "players: {sdk: maybe}\n", 3, "true or false"},
        {MINIMAL "tickets: {lifetime: 2h}\n", 3, "from 1s to 1h, not 2h"},
        {MINIMAL "access: {create: matchmakng}\n", 3, "did you mean `matchmaking`?"},
        {MINIMAL "access: {per_ip: {calls: 1/s}}\n", 3, "did you mean `per_address`?"},
        {MINIMAL "access: {per_player: {calls: 300}}\n", 3, "a rate like"},
        {MINIMAL "access: {per_player: {calls: 0/m}}\n", 3, "a rate like"},
        {MINIMAL "access: {per_player: {calls: 5/}}\n", 3, "a rate like"},
        {MINIMAL "login: {steam: {app_id: 480}}\n", 3, "needs `app_id` and `key`"},
        {MINIMAL "login: {steam: {key: '${secret.a b}'}}\n", 3, "not a valid secret name"},
        {MINIMAL "login: {jwt: {issuer: a}}\n", 3, "exactly one of"},
        {MINIMAL "login: {jwt: {secret: '${secret.A}', algorithm: RS256}}\n", 3, "HS256 goes with"},
        {MINIMAL "login: {jwt: {jwks_url: 'https://a', algorithm: none}}\n", 3, "one of RS256"},
        {MINIMAL "login: {jwt: {public_key: key.pem}}\n", 3, "whole text of a PEM file"},
        {MINIMAL "login: {jwt: {public_key: '-----BEGIN PUBLIC KEY-----AAAA'}}\n", 3, "whole text"},
        {MINIMAL "hooks: {events: example.com}\n", 3, "an address like"},
        {MINIMAL "hooks: {events: 'https://a/${APP}'}\n", 3, "no variables"},
        {MINIMAL "hooks: {authorize: {timeout: 1s}}\n", 3, "needs a `url`"},
        {MINIMAL "hooks: {events: {url: 'https://a', types: [room.end]}}\n", 3, "`room.ended`?"},
    };
    assert_refused(refusals, ARRAY_LENGTH(refusals));
}

static void a_secret_that_is_written_out_is_refused_and_not_repeated(void **state)
{
    static const struct refusal refusals[] = {
        {MINIMAL "login: {steam: {app_id: 480, key: hunter2}}\n", 3, "`lodge secret set arena "},
        {MINIMAL "login: {jwt: {secret: hunter2}}\n", 3, "`lodge secret set arena "},
        {MINIMAL "login: {jwt: {public_key: '-----BEGIN PRIVATE KEY----- hunter2'}}\n", 3, "half"},
        {MINIMAL "login: {hook: 'https://me:hunter2@example.com'}\n", 3, "cannot hold a password"},
    };
    assert_refused(refusals, ARRAY_LENGTH(refusals));
    for (size_t i = 0; i < ARRAY_LENGTH(refusals); i++) {
        struct error err;
        assert_null(manifest_parse("lodge.yaml", refusals[i].text, strlen(refusals[i].text), &err));
        assert_null(strstr(err.message, "hunter2"));
    }
}

static void risky_choices_are_warned_of(void **state)
{
    auto_manifest struct manifest *risky =
        accept_text(QUIET "rooms_per_server: 4\nplayers: {query: sqp}\n"
                          "login: {jwt: {jwks_url: 'http://example.com/keys'}}\n");
    assert_true(warns_of(risky, "count a whole server's players"));
    assert_true(warns_of(risky, "`login.jwt.jwks_url` is not https"));
    assert_true(warns_of(risky, "has no `audience`"));

    auto_manifest struct manifest *safe = accept_text(
        QUIET "rooms_per_server: 4\nplayers: {sdk: true}\nhooks: {events: 'http://localhost:80'}");
    assert_int_equal(safe->warning_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guests_may_play_within_limits_by_default),
        cmocka_unit_test(access_is_taken_as_people_spell_it),
        cmocka_unit_test(profiles_inherit_how_a_game_is_watched),
        cmocka_unit_test(providers_and_hooks_have_their_defaults),
        cmocka_unit_test(each_mistake_says_what_to_do),
        cmocka_unit_test(a_secret_that_is_written_out_is_refused_and_not_repeated),
        cmocka_unit_test(risky_choices_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
