#include "files/hash.h"

#include <sodium.h>
#include <string.h>

#include "base/text.h"

/* Until it is initialised, libsodium hashes without the processor's vector instructions. */
__attribute__((constructor)) static void choose_fastest_hash(void)
{
    if (sodium_init() < 0)
        abort();
}

struct hash hash_of(const void *bytes, size_t length)
{
    struct hash hash;
    crypto_generichash_blake2b(hash.bytes, HASH_BYTES, bytes, length, NULL, 0);
    return hash;
}

int hash_compare(const struct hash *a, const struct hash *b)
{
    return memcmp(a->bytes, b->bytes, HASH_BYTES);
}

bool hash_matches(const struct hash *hash, const void *bytes, size_t length)
{
    struct hash actual = hash_of(bytes, length);
    return hash_compare(hash, &actual) == 0;
}

struct hash_text hash_text(const struct hash *hash)
{
    struct hash_text text;
    hex_encode(text.text, hash->bytes, HASH_BYTES);
    return text;
}
