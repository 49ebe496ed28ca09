/* A room's labels: a small object of strings, which travels and is stored as JSON text. */
#pragma once

#include "base/arena.h"
#include "base/json_reader.h"

#define NO_LABELS "{}"

enum {
    LABELS_MAX = 64,
    LABEL_KEY_MAX_BYTES = 128,
    LABEL_VALUE_MAX_BYTES = 1024,
};

/* Checks the object against the limits, and returns it as text; or NULL. */
const char *labels_read(struct arena *arena, json_t *object, struct error *err);

/* Whether text from labels_read has that label, with that value. */
bool labels_have(const char *labels, const char *key, const char *value);
