#include <zstd.h>

#include "files/index_format.h"
#include "unit/files/fixture.h"

/* Indexes are spelled out as docs/builds.md gives the format. */
#define HEAD "lodge-build 1\n"
#define FOLDER(path) "d" path "\0\1\355"
#define FILE_OF(path, last_size_byte) "f" path "\0\1\244\0\0\0\0\0\0\0" last_size_byte
#define EMPTY(path) FILE_OF(path, "\0")
#define CHUNK(last_size_byte) "0123456789abcdef0123456789abcdef\0\0\0" last_size_byte
#define LINK(path, target) "l" path "\0" target "\0"
#define BYTES(literal) literal, sizeof(literal) - 1

static const char sample[] = HEAD FOLDER("bin") FILE_OF("bin/game", "\5") CHUNK("\2") CHUNK("\3")
    LINK("bin/up", "../run") "odata\0/usr/share\0" LINK("loop", "loop") LINK("run", "bin/game");

static bool decode(struct index *index, const char *plain, size_t length, struct error *err)
{
    auto_buffer struct buffer encoded = {0};
    size_t space_bytes = ZSTD_compressBound(length);
    char *space = buffer_reserve(&encoded, space_bytes);
    buffer_advance(&encoded, ZSTD_compress(space, space_bytes, plain, length, 1));
    struct hash hash = hash_of(plain, length);
    return index_decode(index, hash_text(&hash).text, &encoded, err);
}

static void version_1_is_read_and_written_byte_for_byte(void **state)
{
    struct error err;
    struct index index = {0};
    assert_succeeds(decode(&index, BYTES(sample), &err));
    assert_int_equal(index.entry_count, 6);
    const struct entry *game = index_find(&index, BYTES("bin/game"));
    assert_int_equal(game->mode, 0644);
    assert_int_equal(game->size_bytes, 5);
    assert_int_equal(index.chunks[game->first_chunk + 1].offset, 2);
    assert_string_equal(index_find(&index, BYTES("data"))->target, "/usr/share");

    auto_buffer struct buffer encoded = {0};
    struct hash hash = hash_of(BYTES(sample));
    assert_string_equal(index_encode(&index, &encoded).text, hash_text(&hash).text);
    index_fini(&index);

    assert_false(index_decode(&index, "another build", &encoded, &err));
    assert_contains(err.message, "does not match");
}

static void the_hash_is_blake2b_256(void **state)
{
    struct hash hash = hash_of(BYTES("abc"));
    assert_string_equal(hash_text(&hash).text,
                        "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319");
}

static void a_bad_index_is_refused_with_its_reason(void **state)
{
    static const struct {
        const char *bytes;
        size_t length;
        const char *reason;
    } cases[] = {
        {BYTES(HEAD EMPTY("/etc/x")), "absolute"},
        {BYTES(HEAD EMPTY("../x")), "outside"},
        {BYTES(HEAD FOLDER("a") EMPTY("a/..")), "outside"},
        {BYTES(HEAD EMPTY("")), "empty"},
        {BYTES(HEAD FOLDER("a") EMPTY("a//b")), "empty"},
        {BYTES(HEAD FOLDER(".")), "\".\""},
        {BYTES(HEAD EMPTY("a\n\33") EMPTY("a\n\33")), "\"a\\x0a\\x1b\" is listed twice"},
        {BYTES(HEAD EMPTY("b") EMPTY("a")), "out of order"},
        {BYTES(HEAD EMPTY("a/b")), "beneath"},
        {BYTES(HEAD LINK("a", ".") EMPTY("a/b")), "beneath"},
        {BYTES(HEAD "oa\0/tmp\0" EMPTY("a/b")), "beneath"},
        {BYTES(HEAD LINK("a", "/etc")), "outside"},
        {BYTES(HEAD LINK("a", "missing/../..")), "outside"},
        {BYTES(HEAD LINK("a", ".") LINK("b", "a/..")), "outside"},
        {BYTES(HEAD FOLDER("a") LINK("a/up", "..") LINK("b", "a/up") LINK("c", "b/../x")),
         "\"c\" leads"},
        {BYTES(HEAD LINK("a", "")), "target"},
        {BYTES(HEAD "da\0\11\355"), "mode 4755"},
        {BYTES(HEAD "pa\0"), "unknown kind"},
        {BYTES(HEAD "da"), "ends in the middle"},
        {BYTES(HEAD FILE_OF("a", "\2") CHUNK("\3")), "do not add up"},
        {BYTES(HEAD FILE_OF("a", "\2") CHUNK("\1")), "do not add up"},
        {BYTES(HEAD "fa\0\1\244\377\377\377\377\377\377\377\377"), "limit of 64 GiB"},
        {BYTES("lodge-build 2\n"), "newer version"},
        {BYTES("hello"), "not in Lodge's format"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct error err = {0};
        struct index index = {0};
        assert_false(decode(&index, cases[i].bytes, cases[i].length, &err));
        assert_contains(err.message, cases[i].reason);
        index_fini(&index);
    }
}

static void one_build_has_one_spelling(void **state)
{
    static const char replacements[] = {0, 1, '/', '.', 'd', 'f', 'l', (char)0xff};
    for (size_t at = 0; at < sizeof(sample) - 1; at++) {
        for (size_t i = 0; i < sizeof(replacements); i++) {
            char changed[sizeof(sample)];
            memcpy(changed, sample, sizeof(sample));
            changed[at] = replacements[i];
            struct error err;
            struct index index = {0};
            auto_buffer struct buffer encoded = {0};
            struct hash hash = hash_of(BYTES(changed));
            if (decode(&index, BYTES(changed), &err))
                assert_string_equal(index_encode(&index, &encoded).text, hash_text(&hash).text);
            index_fini(&index);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_is_read_and_written_byte_for_byte),
        cmocka_unit_test(the_hash_is_blake2b_256),
        cmocka_unit_test(a_bad_index_is_refused_with_its_reason),
        cmocka_unit_test(one_build_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
