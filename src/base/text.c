#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    SUGGESTION_MAX_LENGTH = 64,
};

bool text_equal(const char *a, const char *b)
{
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

bool text_is_made_of(const char *text, const char *characters)
{
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

bool text_copy(char *destination, size_t size_bytes, const char *source)
{
    size_t length = strnlen(source, size_bytes);
    bool fits = length < size_bytes;
    if (!fits) {
        length = size_bytes - 1;
        while (length > 0 && is_continuation(source[length]))
            length--;
    }
    memmove(destination, source, length);
    destination[length] = '\0';
    return fits;
}

size_t utf8_character_length(const char *bytes, size_t available)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    if (available == 0)
        return 0;
    uint32_t first = (unsigned char)bytes[0];
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || length > available)
        return 0;

    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(bytes[i]))
            return 0;
        code = code << 6 | ((unsigned char)bytes[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

uint32_t utf8_code_point(const char *bytes, size_t length)
{
    uint32_t code = (unsigned char)bytes[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)bytes[i] & 0x3fU);
    return code;
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t step =
            (unsigned char)bytes[at] < 0x80 ? 1 : utf8_character_length(bytes + at, length - at);
        if (step == 0)
            return false;
        at += step;
    }
    return true;
}

size_t utf8_count_characters(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++)
        count += !is_continuation(*text);
    return count;
}

bool text_has_control(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        if (*at < 0x20 || *at == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0))
            return true;
    }
    return false;
}

int text_index(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; name != NULL && i < count; i++) {
        if (text_equal(names[i], name))
            return (int)i;
    }
    return -1;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[SUGGESTION_MAX_LENGTH + 1][SUGGESTION_MAX_LENGTH + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t word_length = strlen(suggestion->word);
    size_t length = strlen(candidate);
    if (word_length > SUGGESTION_MAX_LENGTH || length > SUGGESTION_MAX_LENGTH)
        return;

    size_t distance = edit_distance(suggestion->word, word_length, candidate, length);
    size_t tolerance = MAX(MAX(word_length, length) / 3, 1);
    if (distance <= tolerance && (suggestion->best == NULL || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void hex_encode(char *text, const void *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";

    for (const unsigned char *at = bytes; length > 0; length--, at++) {
        *text++ = digits[*at >> 4];
        *text++ = digits[*at & 0xf];
    }
    *text = '\0';
}

static int digit_value(char digit)
{
    return isdigit((unsigned char)digit) ? digit - '0' : tolower((unsigned char)digit) - 'a' + 10;
}

bool hex_decode(struct buffer *bytes, const char *text)
{
    for (; *text != '\0'; text += 2) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        buffer_append_char(bytes, (char)(digit_value(text[0]) << 4 | digit_value(text[1])));
    }
    return true;
}
