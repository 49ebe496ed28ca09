/* The key under which calls to a hook are signed, and its text, "whsec_...". */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum {
    WEBHOOK_KEY_BYTES = 32,
};

struct webhook_key {
    unsigned char bytes[WEBHOOK_KEY_BYTES];
};

void webhook_key_write(struct buffer *out, const struct webhook_key *key);
/* Reads its text from a file, or makes a new key and that file, for its owner alone. Blocks. */
bool webhook_key_load(struct webhook_key *key, int dir_fd, const char *name, struct error *err);
