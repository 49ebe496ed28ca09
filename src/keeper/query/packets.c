#include "keeper/query/packets.h"

#include <string.h>

#define A2S_WHOLE "\xff\xff\xff\xff"
#define A2S_SPLIT "\xfe\xff\xff\xff"
#define A2S_REQUEST A2S_WHOLE "TSource Engine Query"

enum {
    SQP_CHALLENGE = 0,
    SQP_QUERY = 1,
    SQP_VERSION = 1,
    SQP_SERVER_INFO = 0x01,

    A2S_HEADER_BYTES = 4,
    A2S_CHALLENGE = 'A',
    A2S_INFO = 'I',
};

/* Reading past the end gives zeroes, and sets is_short. */
struct reader {
    const unsigned char *at;
    size_t left;
    bool is_short;
};

static unsigned char read_byte(struct reader *reader)
{
    if (reader->left == 0) {
        reader->is_short = true;
        return 0;
    }
    reader->left--;
    return *reader->at++;
}

static uint32_t read_big_endian(struct reader *reader, size_t size_bytes)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size_bytes; i++)
        value = value << 8 | read_byte(reader);
    return value;
}

static void skip_bytes(struct reader *reader, size_t count)
{
    for (size_t i = 0; i < count; i++)
        read_byte(reader);
}

static void skip_strings(struct reader *reader, size_t count)
{
    while (count > 0)
        count -= read_byte(reader) == '\0';
}

static bool skip_header(struct reader *reader, const char *header)
{
    if (reader->left < A2S_HEADER_BYTES || memcmp(reader->at, header, A2S_HEADER_BYTES) != 0)
        return false;
    skip_bytes(reader, A2S_HEADER_BYTES);
    return true;
}

static struct query_reply read_challenge(struct reader *reader)
{
    struct query_reply reply = {.type = QUERY_REPLY_CHALLENGE};
    for (size_t i = 0; i < QUERY_CHALLENGE_BYTES; i++)
        reply.challenge[i] = read_byte(reader);
    return reply;
}

static struct query_reply info(uint32_t players)
{
    return (struct query_reply){.type = QUERY_REPLY_INFO, .players = (int32_t)players};
}

/* The count comes first, so the first packet of a reply in several is enough. */
static struct query_reply read_sqp(struct reader *reader)
{
    unsigned char type = read_byte(reader);
    if (type == SQP_CHALLENGE)
        return read_challenge(reader);

    skip_bytes(reader, QUERY_CHALLENGE_BYTES + 2); /* and the version */
    unsigned char packet_index = read_byte(reader);
    skip_bytes(reader, 1 + 2); /* the last packet's index, and this one's length */
    uint32_t chunk_bytes = read_big_endian(reader, 4);
    if (type != SQP_QUERY || packet_index != 0 || chunk_bytes < 2)
        return (struct query_reply){0};
    return info(read_big_endian(reader, 2));
}

static struct query_reply read_a2s_info(struct reader *reader)
{
    skip_bytes(reader, 1);   /* the protocol's version */
    skip_strings(reader, 4); /* name, map, folder, game */
    skip_bytes(reader, 2);   /* the app's id */
    uint32_t players = read_byte(reader);
    skip_bytes(reader, 1); /* the most players */
    uint32_t bots = read_byte(reader);
    /* Bots are among the players, and would keep an empty room for ever. A game with more bots
     * than players evidently counts them apart. */
    return info(bots <= players ? players - bots : players);
}

static struct query_reply read_a2s(struct reader *reader)
{
    /* Only the first piece of a split reply goes on with the header of a whole one. */
    if (skip_header(reader, A2S_SPLIT))
        skip_bytes(reader, 4 + 1 + 1 + 2); /* id, number of pieces, index, size */
    if (!skip_header(reader, A2S_WHOLE))
        return (struct query_reply){0};

    unsigned char type = read_byte(reader);
    if (type == A2S_CHALLENGE)
        return read_challenge(reader);
    return type == A2S_INFO ? read_a2s_info(reader) : (struct query_reply){0};
}

struct query_reply query_reply_read(enum query_protocol protocol, const void *packet, size_t length)
{
    struct reader reader = {.at = packet, .left = length};
    struct query_reply reply = protocol == QUERY_SQP ? read_sqp(&reader) : read_a2s(&reader);
    return reader.is_short ? (struct query_reply){0} : reply;
}

void query_request_write(struct buffer *out, enum query_protocol protocol,
                         const unsigned char *challenge)
{
    if (protocol == QUERY_A2S) {
        buffer_append(out, A2S_REQUEST, sizeof(A2S_REQUEST));
        if (challenge != NULL)
            buffer_append(out, challenge, QUERY_CHALLENGE_BYTES);
    } else if (challenge == NULL) {
        buffer_append(out, (char[1 + QUERY_CHALLENGE_BYTES]){SQP_CHALLENGE},
                      1 + QUERY_CHALLENGE_BYTES);
    } else {
        buffer_append_char(out, SQP_QUERY);
        buffer_append(out, challenge, QUERY_CHALLENGE_BYTES);
        buffer_append(out, (char[]){0, SQP_VERSION, SQP_SERVER_INFO}, 3);
    }
}
