/* Random identifiers and secrets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    ID_LENGTH = 16,
    SECRET_LENGTH = 40,
};

/* 80 random bits as lower-case letters and digits: safe in a path, a URL and a host name. */
struct id {
    char text[ID_LENGTH + 1];
};

/* 200 random bits, in the same alphabet. */
struct secret {
    char text[SECRET_LENGTH + 1];
};

void random_fill(void *bytes, size_t length);

struct id id_random(void);
/* For code that is handed its randomness. */
struct id id_from_bits(uint64_t high, uint64_t low);
/* False unless `text`, which may be NULL, has the form of an id. */
bool id_parse(struct id *id, const char *text);
bool id_equal(const struct id *a, const struct id *b);

struct secret secret_random(void);
/* Takes the same time wherever the two differ. `text` may be NULL. */
bool secret_matches(const struct secret *secret, const char *text);
