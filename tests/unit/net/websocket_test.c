#include "unit/test.h"

#include "base/text.h"
#include "net/sha1.h"
#include "net/websocket_frame.h"
#include "net/websocket_handshake.h"
#include "unit/seeded.h"

enum {
    MAX_MESSAGE_BYTES = 70000,
};

/* Feeds the input in random pieces. Appends "OPCODE:PAYLOAD;" for each message, and returns the
 * code of a refusal, or 0. */
static int read_all(struct buffer *heard, const struct buffer *input, bool is_masked,
                    uint64_t *seed)
{
    struct frame_reader reader = {.expects_masks = is_masked,
                                  .max_message_bytes = MAX_MESSAGE_BYTES};
    struct frame_step step = {0};
    for (size_t used = 0, arrived = 0; step.event != FRAME_REFUSED;) {
        if (step.event == FRAME_NEEDS_INPUT && arrived == input->length)
            break;
        if (step.event == FRAME_NEEDS_INPUT) {
            size_t most = seeded_below(seed, 2) == 0 ? 3 : 20000;
            arrived += 1 + seeded_below(seed, MIN(most, input->length - arrived));
        }
        struct error err;
        step = frame_reader_next(&reader, input->data + used, arrived - used, &err);
        used += step.used_bytes;
        assert_true(used <= arrived);
        if (step.event == FRAME_MESSAGE)
            buffer_format(heard, "%d:%s;", step.opcode, step.payload.data);
        buffer_fini(&step.payload);
    }
    frame_reader_fini(&reader);
    return (int)step.refusal_code;
}

static void frames_survive_any_splitting(void **state)
{
    static const size_t sizes[] = {0, 1, 7, 8, 9, 125, 126, 127, 65535, 65536, MAX_MESSAGE_BYTES};
    static const uint8_t mask[] = {0x12, 0x34, 0x80, 0xff};

    for (uint64_t round = 0, seed = 1; round < 40; round++) {
        bool is_masked = round % 2;
        auto_buffer struct buffer input = {0};
        auto_buffer struct buffer sent = {0};
        auto_buffer struct buffer heard = {0};
        for (int i = 0; i < 5; i++) {
            size_t length = sizes[seeded_below(&seed, ARRAY_LENGTH(sizes))];
            auto_free char *text = memory_new(length + 1);
            for (size_t at = 0; at < length; at++)
                text[at] = (char)('a' + seeded_below(&seed, 26));
            size_t size = frame_size(length, is_masked);
            frame_write(buffer_reserve(&input, size), FRAME_TEXT, text, length,
                        is_masked ? mask : NULL);
            buffer_advance(&input, size);
            buffer_format(&sent, "1:%s;", text);
        }
        assert_int_equal(read_all(&heard, &input, is_masked, &seed), 0);
        assert_true(text_equal(heard.data, sent.data));
    }
}

static int read_hex(struct buffer *heard, const char *hex)
{
    auto_buffer struct buffer input = {0};
    assert_true(hex_decode(&input, hex));
    return read_all(heard, &input, false, &(uint64_t){1});
}

static void fragments_may_split_a_character_and_have_a_ping_between(void **state)
{
    auto_buffer struct buffer heard = {0};
    assert_int_equal(read_hex(&heard, "010261c389017000008001a9"), 0);
    assert_string_equal(heard.data, "9:p;1:aé;");
}

static void bad_frames_are_refused_with_their_code(void **state)
{
    static const struct {
        const char *hex;
        enum close_code code;
    } cases[] = {
        {"c100", CLOSE_PROTOCOL_ERROR},         /* a reserved bit */
        {"8300", CLOSE_PROTOCOL_ERROR},         /* an unknown opcode */
        {"818001020304", CLOSE_PROTOCOL_ERROR}, /* masked by a server */
        {"8000", CLOSE_PROTOCOL_ERROR},         /* continues nothing */
        {"01008100", CLOSE_PROTOCOL_ERROR},     /* starts inside another */
        {"0900", CLOSE_PROTOCOL_ERROR},         /* a split ping */
        {"897e007e", CLOSE_PROTOCOL_ERROR},     /* a long ping */
        {"880103", CLOSE_PROTOCOL_ERROR},       /* half a close code */
        {"8101ff", CLOSE_INVALID_TEXT},
        {"817fffffffffffffffff", CLOSE_TOO_LARGE},
        {"010161807f0000000000011170", CLOSE_TOO_LARGE}, /* only in sum */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        struct buffer heard = {0};
        assert_int_equal(read_hex(&heard, cases[i].hex), cases[i].code);
        assert_null(heard.data);
    }
}

static void noise_reads_the_same_however_it_is_split(void **state)
{
    static const uint8_t likely[] = {0x00, 0x01, 0x02, 0x7e, 0x7f, 0x80, 0x81, 0x89, 0x61};

    for (uint64_t round = 0, seed = 3; round < 5000; round++) {
        auto_buffer struct buffer input = {0};
        auto_buffer struct buffer once = {0};
        auto_buffer struct buffer again = {0};
        for (int i = 0; i < 24; i++)
            buffer_append(&input, &likely[seeded_below(&seed, sizeof(likely))], 1);
        int code = read_all(&once, &input, round % 2, &seed);
        assert_int_equal(read_all(&again, &input, round % 2, &seed), code);
        assert_string_equal(buffer_text(&once), buffer_text(&again));
    }
}

static void assert_sha1(const char *text, const char *expected)
{
    char hex[2 * sizeof(struct sha1) + 1];
    struct sha1 digest = sha1_of(text, strlen(text));
    hex_encode(hex, digest.bytes, sizeof(digest.bytes));
    assert_string_equal(hex, expected);
}

static void sha1_matches_the_published_vectors(void **state)
{
    assert_sha1("", "da39a3ee5e6b4b0d3255bfef95601890afd80709");
    assert_sha1("abc", "a9993e364706816aba3e25717850c26c9cd0d89d");
    assert_sha1("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
                "84983e441c3bd26ebaae4aa1f95129e5e54670f1");
    auto_free char *million = memory_new(1000001);
    assert_sha1(memset(million, 'a', 1000000), "34aa973cd4c4daa4f61eeb2bdbad27316534016f");
}

static void reply_is_accepted_only_whole_and_with_the_right_proof(void **state)
{
    static const char reply[] = "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\n"
                                "sec-websocket-accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n\x81";
    struct handshake_key key = {"dGhlIHNhbXBsZSBub25jZQ=="};
    struct error err;
    size_t head_length = strlen(reply) - 1;
    for (size_t length = 0; length < head_length; length++) {
        assert_int_equal(handshake_read_reply(&key, reply, length, false, &err).outcome,
                         HANDSHAKE_NEEDS_INPUT);
        assert_int_equal(handshake_read_reply(&key, reply, length, true, &err).outcome,
                         HANDSHAKE_FAILED);
    }
    struct handshake_reply whole = handshake_read_reply(&key, reply, strlen(reply), false, &err);
    assert_int_equal(whole.outcome, HANDSHAKE_ACCEPTED);
    assert_int_equal(whole.used_bytes, head_length);

    key = handshake_key_random();
    assert_int_equal(handshake_read_reply(&key, reply, strlen(reply), false, &err).outcome,
                     HANDSHAKE_FAILED);
}

static void refusal_by_a_proxy_is_told_by_its_status(void **state)
{
    static const char reply[] = "HTTP/1.0 502 Bad Gateway\r\n\r\n<html>";
    struct handshake_key key = handshake_key_random();
    struct error err;
    assert_int_equal(handshake_read_reply(&key, reply, strlen(reply), true, &err).status, 502);
    assert_contains(err.message, "HTTP status 502");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_survive_any_splitting),
        cmocka_unit_test(fragments_may_split_a_character_and_have_a_ping_between),
        cmocka_unit_test(bad_frames_are_refused_with_their_code),
        cmocka_unit_test(noise_reads_the_same_however_it_is_split),
        cmocka_unit_test(sha1_matches_the_published_vectors),
        cmocka_unit_test(reply_is_accepted_only_whole_and_with_the_right_proof),
        cmocka_unit_test(refusal_by_a_proxy_is_told_by_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
