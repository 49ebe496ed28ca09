#include "base/id.h"

#include <errno.h>
#include <sodium/utils.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";

void random_fill(void *bytes, size_t length)
{
    for (size_t filled = 0; filled < length;) {
        ssize_t count = getrandom((char *)bytes + filled, length - filled, 0);
        if (count < 0 && errno != EINTR)
            abort();
        filled += count < 0 ? 0 : (size_t)count;
    }
}

struct id id_from_bits(uint64_t high, uint64_t low)
{
    struct id id = {0};
    for (int i = 0; i < ID_LENGTH / 2; i++, high >>= 5, low >>= 5) {
        id.text[i] = alphabet[high & 31];
        id.text[ID_LENGTH / 2 + i] = alphabet[low & 31];
    }
    return id;
}

struct id id_random(void)
{
    uint64_t bits[2];
    random_fill(bits, sizeof(bits));
    return id_from_bits(bits[0], bits[1]);
}

bool id_parse(struct id *id, const char *text)
{
    if (text == NULL || strspn(text, alphabet) != ID_LENGTH || text[ID_LENGTH] != '\0')
        return false;
    memcpy(id->text, text, sizeof(id->text));
    return true;
}

bool id_equal(const struct id *a, const struct id *b)
{
    return strcmp(a->text, b->text) == 0;
}

struct secret secret_random(void)
{
    struct secret secret = {0};
    random_fill(secret.text, SECRET_LENGTH);
    for (int i = 0; i < SECRET_LENGTH; i++)
        secret.text[i] = alphabet[secret.text[i] & 31];
    return secret;
}

bool secret_matches(const struct secret *secret, const char *text)
{
    return text != NULL && strlen(text) == SECRET_LENGTH &&
           sodium_memcmp(secret->text, text, SECRET_LENGTH) == 0;
}
