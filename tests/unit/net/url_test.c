#include "unit/test.h"

#include "net/url.h"

struct spelling {
    const char *text;
    const char *meaning; /* or part of the error */
};

static void check(bool (*parse)(struct endpoint *, const char *, struct error *),
                  const struct spelling *spelling)
{
    struct endpoint endpoint;
    struct error err;
    if (!parse(&endpoint, spelling->text, &err)) {
        assert_null(strchr(spelling->meaning, ':'));
        assert_contains(err.message, spelling->meaning);
        return;
    }
    auto_buffer struct buffer text = {0};
    endpoint_append(&text, endpoint.host, endpoint.port);
    assert_string_equal(text.data, spelling->meaning);
}

static void addresses_are_read_or_refused_with_an_example(void **state)
{
    auto_free char *long_host = string_format("a%0*d:1", HOST_BYTES, 0);
    const struct spelling spellings[] = {
        {"127.0.0.1:7400", "127.0.0.1:7400"},
        {"[::1]:0", "[::1]:0"},
        {":7400", ":7400"},
        {"7400", ":7400"},
        {"my-host.example:65535", "my-host.example:65535"},
        {"", "not an address"},
        {"localhost", "not an address"},
        {"::1:7400", "not an address"},
        {"[::1:7400", "not an address"},
        {"[name]:7400", "not an address"},
        {"http://localhost:7400", "not an address"},
        {"a b:1", "not an address"},
        {long_host, "not an address"},
        {"localhost:65536", "not a port"},
        {"localhost:", "not a port"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++)
        check(endpoint_parse, &spellings[i]);
}

static void urls_name_a_server_and_nothing_more(void **state)
{
    static const struct spelling spellings[] = {
        {"http://lodge:7400/", "lodge:7400"},
        {"HTTP://lodge", "lodge:80"},
        {"[::1]:7400", "[::1]:7400"},
        {"https://lodge", "lodge:443"},
        {"ftp://lodge", "not supported"},
        {"http://", "not a server's URL"},
        {"http://lodge:1/v1", "not a server's URL"},
        {"http://me@lodge", "not a server's URL"},
        {"http://lodge:x", "not a port"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(spellings); i++)
        check(endpoint_from_url, &spellings[i]);
}

static void loopback_is_told_by_address_not_by_prefix(void **state)
{
    assert_true(host_is_loopback("LocalHost") && host_is_loopback("127.9.0.1"));
    assert_true(host_is_loopback("::1") && host_is_loopback("::ffff:127.0.0.1"));
    assert_false(host_is_loopback("127.0.0.1.example") || host_is_loopback("128.0.0.1"));
    assert_false(host_is_loopback("") || host_is_loopback("::"));
}

static void every_byte_survives_encoding(void **state)
{
    char text[256] = {0};
    for (int i = 0; i < 255; i++)
        text[i] = (char)(i + 1);
    auto_buffer struct buffer encoded = {0};
    auto_buffer struct buffer decoded = {0};
    url_encode(&encoded, text);
    assert_null(strpbrk(encoded.data, "/?&=+# \n"));
    assert_true(url_decode(&decoded, encoded.data, encoded.length));
    assert_string_equal(decoded.data, text);
}

static void broken_escapes_and_nul_are_refused(void **state)
{
    static const char *const texts[] = {"%", "a%4", "%4g", "%00"};
    auto_buffer struct buffer out = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
        assert_false(url_decode(&out, texts[i], strlen(texts[i])));
    assert_false(url_decode(&out, "%41", 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_or_refused_with_an_example),
        cmocka_unit_test(urls_name_a_server_and_nothing_more),
        cmocka_unit_test(loopback_is_told_by_address_not_by_prefix),
        cmocka_unit_test(every_byte_survives_encoding),
        cmocka_unit_test(broken_escapes_and_nul_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
