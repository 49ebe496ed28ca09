#include "net/sha1.h"

#include <endian.h>
#include <string.h>

enum {
    BLOCK_BYTES = 64,
    BLOCK_WORDS = 16,
    STATE_WORDS = 5,
    ROUNDS = 80,
};

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t mix(int round, uint32_t b, uint32_t c, uint32_t d)
{
    if (round < 20)
        return ((b & c) | (~b & d)) + 0x5a827999;
    if (round < 40)
        return (b ^ c ^ d) + 0x6ed9eba1;
    if (round < 60)
        return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
    return (b ^ c ^ d) + 0xca62c1d6;
}

static void add_block(uint32_t state[STATE_WORDS], const uint8_t block[BLOCK_BYTES])
{
    uint32_t words[ROUNDS];
    memcpy(words, block, BLOCK_BYTES);
    for (int i = 0; i < ROUNDS; i++) {
        words[i] = i < BLOCK_WORDS
                       ? be32toh(words[i])
                       : rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
    }

    uint32_t work[STATE_WORDS];
    memcpy(work, state, sizeof(work));
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t next = rotate(work[0], 5) + mix(i, work[1], work[2], work[3]) + work[4] + words[i];
        work[4] = work[3];
        work[3] = work[2];
        work[2] = rotate(work[1], 30);
        work[1] = work[0];
        work[0] = next;
    }
    for (int i = 0; i < STATE_WORDS; i++)
        state[i] += work[i];
}

struct sha1 sha1_of(const void *bytes, size_t length)
{
    uint32_t state[STATE_WORDS] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    const uint8_t *at = bytes;
    size_t rest = length;
    for (; rest >= BLOCK_BYTES; at += BLOCK_BYTES, rest -= BLOCK_BYTES)
        add_block(state, at);

    uint8_t tail[2 * BLOCK_BYTES] = {0};
    uint64_t length_bits = htobe64((uint64_t)length * 8);
    size_t tail_bytes = rest + sizeof(length_bits) < BLOCK_BYTES ? BLOCK_BYTES : sizeof(tail);
    memcpy(tail, at, rest);
    tail[rest] = 0x80;
    memcpy(tail + tail_bytes - sizeof(length_bits), &length_bits, sizeof(length_bits));
    for (size_t offset = 0; offset < tail_bytes; offset += BLOCK_BYTES)
        add_block(state, tail + offset);

    struct sha1 digest;
    for (int i = 0; i < STATE_WORDS; i++)
        state[i] = htobe32(state[i]);
    memcpy(digest.bytes, state, sizeof(digest.bytes));
    return digest;
}
