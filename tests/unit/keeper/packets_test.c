#include "unit/test.h"

#include "keeper/query/packets.h"

#define READ(protocol, literal) query_reply_read(protocol, literal, sizeof(literal) - 1)
#define WHOLE "\xff\xff\xff\xff"
/* Each ends with the last byte that is needed. */
#define SQP_INFO "\1abcd\0\1\0\0\0\22\0\0\0\16\1\54"
#define A2S_HEAD WHOLE "I\21name\0map\0\0game\0\xe0\1"
#define A2S_INFO A2S_HEAD "\7\40\2"

static void assert_players(struct query_reply reply, int32_t players)
{
    assert_int_equal(reply.type, QUERY_REPLY_INFO);
    assert_int_equal(reply.players, players);
}

static void assert_request(enum query_protocol protocol, const unsigned char *challenge,
                           const char *expected, size_t length)
{
    auto_buffer struct buffer out = {0};
    query_request_write(&out, protocol, challenge);
    assert_int_equal(out.length, length);
    assert_memory_equal(out.data, expected, length);
}

static void challenge_is_sent_back(void **state)
{
    assert_request(QUERY_SQP, NULL, "\0\0\0\0\0", 5);
    struct query_reply reply = READ(QUERY_SQP, "\0w\0yz");
    assert_int_equal(reply.type, QUERY_REPLY_CHALLENGE);
    assert_request(QUERY_SQP, reply.challenge, "\1w\0yz\0\1\1", 8);

    assert_request(QUERY_A2S, NULL, WHOLE "TSource Engine Query\0", 25);
    reply = READ(QUERY_A2S, WHOLE "Aw\0yz");
    assert_int_equal(reply.type, QUERY_REPLY_CHALLENGE);
    assert_request(QUERY_A2S, reply.challenge, WHOLE "TSource Engine Query\0w\0yz", 29);
}

static void people_are_counted_without_bots(void **state)
{
    assert_players(READ(QUERY_SQP, SQP_INFO), 300);
    assert_players(READ(QUERY_A2S, A2S_INFO), 5);
    assert_players(READ(QUERY_A2S, A2S_HEAD "\1\40\6"), 1);
}

static void only_first_piece_of_a_reply_counts(void **state)
{
    assert_players(READ(QUERY_A2S, "\xfe\xff\xff\xff\1\0\0\0\2\0\xe0\4" A2S_INFO), 5);
    assert_int_equal(READ(QUERY_A2S, "\xfe\xff\xff\xff\1\0\0\0\2\1\xe0\4 more").type,
                     QUERY_REPLY_INVALID);
    assert_int_equal(READ(QUERY_SQP, "\1abcd\0\1\1\1\0\22\0\0\0\16\1\54").type,
                     QUERY_REPLY_INVALID);
}

/* Each is read from memory of just its size, so that ASan sees any overrun. */
static void assert_cuts_invalid(enum query_protocol protocol, const char *packet, size_t length)
{
    for (size_t cut = 1; cut < length; cut++) {
        auto_free char *copy = memory_new(cut);
        memcpy(copy, packet, cut);
        assert_int_equal(query_reply_read(protocol, copy, cut).type, QUERY_REPLY_INVALID);
    }
    assert_int_equal(query_reply_read(protocol, "", 0).type, QUERY_REPLY_INVALID);
}

static void short_or_foreign_reply_is_invalid(void **state)
{
    assert_cuts_invalid(QUERY_SQP, SQP_INFO, sizeof(SQP_INFO) - 1);
    assert_cuts_invalid(QUERY_SQP, "\0abcd", 5);
    assert_cuts_invalid(QUERY_A2S, A2S_INFO, sizeof(A2S_INFO) - 1);
    assert_cuts_invalid(QUERY_A2S, WHOLE "Aabcd", 9);
    assert_int_equal(READ(QUERY_SQP, A2S_INFO).type, QUERY_REPLY_INVALID);
    assert_int_equal(READ(QUERY_A2S, SQP_INFO).type, QUERY_REPLY_INVALID);
}

static void no_changed_byte_gives_an_impossible_count(void **state)
{
    for (size_t at = 0; at < sizeof(A2S_INFO) - 1; at++) {
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            unsigned char packet[] = A2S_INFO;
            packet[at] = (unsigned char)byte;
            assert_in_range(query_reply_read(QUERY_A2S, packet, sizeof(packet)).players, 0,
                            UINT8_MAX);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(challenge_is_sent_back),
        cmocka_unit_test(people_are_counted_without_bots),
        cmocka_unit_test(only_first_piece_of_a_reply_counts),
        cmocka_unit_test(short_or_foreign_reply_is_invalid),
        cmocka_unit_test(no_changed_byte_gives_an_impossible_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
