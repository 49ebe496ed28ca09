/* What the tests of builds share. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "unit/test.h"

/* cmocka fixtures: the test runs in a new, empty working folder. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

/* Fails the test with the error's message. Needs a `struct error err` in scope. */
#define assert_succeeds(call)            \
    do {                                 \
        if (!(call))                     \
            fail_msg("%s", err.message); \
    } while (0)

/* Appends bytes that do not compress, the same for the same seed. */
void append_noise(struct buffer *out, size_t length, uint8_t seed);

/* Each makes the folders above it. */
void put_bytes(const char *path, const struct buffer *contents, mode_t mode);
void put_text(const char *path, const char *text, mode_t mode);
void put_link(const char *path, const char *target);

void assert_file_holds(const char *path, const char *bytes, size_t length);

/* A member of an archive. A list of them ends with a zeroed one. */
struct item {
    const char *path;
    const char *text; /* a file's contents, or a link's target */
    mode_t mode;      /* with its type; a file's may be left out */
    const char *hard_link;
};

/* `filter` and `options` are libarchive's, and may be NULL. */
void write_archive(struct buffer *out, const char *format, const char *filter, const char *options,
                   const struct item *items);
