#include "unit/model/manifest/parsing.h"

/* `words` are joined by "|". */
static void assert_words(const char *command, const char *words)
{
    auto_free char *text = string_format("app: a\nports: [{name: web-ui}]\ncommand: %s\n", command);
    auto_manifest struct manifest *manifest = accept_text(text);
    const struct launch *launch = &manifest->profiles[0].launch;
    auto_buffer struct buffer joined = {0};
    for (size_t i = 0; i < launch->command_count; i++)
        buffer_format(&joined, "%s%s", i == 0 ? "" : "|", launch->command[i]);
    assert_string_equal(joined.data, words);
}

static void string_is_split_as_a_shell_would(void **state)
{
    assert_words("./a  --port ${PORT}", "./a|--port|${PORT}");
    assert_words("./a 'b c' \"d e\" f\\ g h'i'\"j\" ''", "./a|b c|d e|f g|hij|");
    assert_words("./a \"b\\\"c\\\\d\\e\" 'f\\g' '>' \\;", "./a|b\"c\\d\\e|f\\g|>|;");
    assert_words("./a \\${HOME}", "./a|$${HOME}");
    assert_words("|\n  ./a \\\n    -b # why\n    -c", "./a|-b|-c");
    assert_words(">\n  ./a\n  -b", "./a|-b");
}

static void list_items_stay_as_they_are(void **state)
{
    assert_words("[./a, 'b c', null, 010, -logFile, -, '', '>']", "./a|b c|null|010|-logFile|-||>");
}

static void every_variable_is_known_with_or_without_its_prefix(void **state)
{
    static const char *const names[] = {"PORT",    "PORT_WEB_UI", "APP",       "RELEASE",
                                        "PROFILE", "REGION",      "SERVER",    "PUBLIC_HOST",
                                        "ROOM",    "ROOM_CONFIG", "ROOMS_FILE"};
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        auto_free char *command = string_format("./a ${%s} ${LODGE_%s}", names[i], names[i]);
        auto_free char *words = string_format("./a|${%s}|${LODGE_%s}", names[i], names[i]);
        assert_words(command, words);
    }
    assert_words("./a $${OTHER} pa$$word $ $HOME", "./a|$${OTHER}|pa$$word|$|$HOME");
}

static void mistaken_commands_say_what_to_write(void **state)
{
    static const struct refusal refusals[] = {
        {"app: a\ncommand: ./a | tee log", 2, "sh -c"},
        {"app: a\ncommand: cd bin && ./a", 2, "`&&`"},
        {"app: a\ncommand: ./a >log", 2, "sh -c"},
        {"app: a\ncommand: ./a; ./b", 2, "sh -c"},
        {"app: a\ncommand: ./a $(date)", 2, "`$(`"},
        {"app: a\ncommand: ./a 'b", 2, "never closed"},
        {"app: a\ncommand: ./a “b c”", 2, "curly quotes"},
        {"app: a\ncommand: ./a \\\n  -b", 2, "remove the `\\`"},
        {"app: a\ncommand: A=b ./a", 2, "under `env`"},
        {"app: a\ncommand: ' '", 2, "names no program"},
        {"app: a\ncommand:\n- ./a\n-\n", 4, "empty item"},
        {"app: a\ncommand:\n- ./a\n- ${PROT}\n", 4, "did you mean `${PORT}`?"},
        {"app: a\ncommand: ./a ${port}", 2, "did you mean `${PORT}`?"},
        {"app: a\ncommand: ./a ${HOME}", 2, "`$${HOME}`"},
        {"app: a\ncommand: ./a ${PORT_QUERY}", 2, "PORT_GAME"},
        {"app: a\ncommand: ./a ${PORT:-1}", 2, "closed by `}`"},
        {"app: a\ncommand: ./a -p $PORT", 2, "write `${PORT}`"},
        {"app: a\ncommand: sh start.sh -c $PORT", 2, "write `${PORT}`"},
        {"app: a\ncommand: ./${ROOM}/a", 2, "program's path"},
        {"app: a\ncommand: ['${LODGE_ROOM_CONFIG}']", 2, "program's path"},
        {MINIMAL "env: {A: $PORT}", 3, "write `${PORT}`"},
        {"app: a\ncommand: ./a ${ROOM}\nwarm: 1", 3, "LODGE_ROOMS_FILE"},
        {MINIMAL "env: {A: '${ROOM_CONFIG}'}\nprofiles:\n  b:\n    warm: 1", 6, "${ROOM_CONFIG}"},
    };
    assert_refused(refusals, ARRAY_LENGTH(refusals));
}

static void shell_keeps_its_own_variables_and_only_a_near_miss_warns(void **state)
{
    auto_manifest struct manifest *plain =
        accept_text("app: a\nidle_timeout: 0\ncommand: /bin/bash -ec 'port=1; ./a ${HOME} $PORT "
                    "${X:-1} $port'");
    auto_manifest struct manifest *near = accept_text("app: a\ncommand: sh -c './a ${PROT} $ROOM'");
    assert_int_equal(plain->warning_count, 0);
    assert_true(warns_of(near, "`$PROT` for the shell: did you mean `${PORT}`?"));
    assert_true(warns_of(near, "did you mean `${ROOM}`?"));
}

static void room_is_never_pasted_into_a_script(void **state)
{
    assert_words("[sh, -c, './a ${ROOM} \"x${ROOM}\" ''${ROOM_CONFIG}'' ${PORT}', '${ROOM}']",
                 "sh|-c|./a \"$LODGE_ROOM\" \"x\"\"$LODGE_ROOM\"\"\" ''\"$LODGE_ROOM_CONFIG\"'' "
                 "${PORT}|${ROOM}");
}

static void each_profile_knows_whether_it_uses_its_room(void **state)
{
    auto_manifest struct manifest *manifest =
        accept_text("app: a\ncommand: ./a ${ROOM}\nprofiles:\n"
                    "  same: {}\n"
                    "  warm: {command: './a $${ROOM} ${ROOMS_FILE}', warm: 1}\n"
                    "  script: {command: [sh, -c, './a ${ROOM_CONFIG}']}\n");
    assert_true(manifest->profiles[0].uses_room && !manifest->profiles[0].uses_room_config);
    assert_true(manifest_profile(manifest, "same")->uses_room);
    assert_false(manifest_profile(manifest, "warm")->uses_room);
    assert_true(manifest_profile(manifest, "script")->uses_room_config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(string_is_split_as_a_shell_would),
        cmocka_unit_test(list_items_stay_as_they_are),
        cmocka_unit_test(every_variable_is_known_with_or_without_its_prefix),
        cmocka_unit_test(mistaken_commands_say_what_to_write),
        cmocka_unit_test(shell_keeps_its_own_variables_and_only_a_near_miss_warns),
        cmocka_unit_test(room_is_never_pasted_into_a_script),
        cmocka_unit_test(each_profile_knows_whether_it_uses_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
