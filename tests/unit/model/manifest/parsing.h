/* What the manifest's tests share. */
#pragma once

#include "model/manifest/manifest.h"
#include "unit/test.h"

/* Two good lines, so that what follows starts on line 3. */
#define MINIMAL "app: arena\ncommand: ./arena\n"

/* Fails the test if the text is refused. */
struct manifest *accept_bytes(const char *bytes, size_t length);
struct manifest *accept_text(const char *text);

void manifest_cleanup(struct manifest **manifest);
#define auto_manifest __attribute__((cleanup(manifest_cleanup)))

struct refusal {
    const char *text;
    int line;
    const char *part; /* of the message */
};

void assert_refused(const struct refusal *refusals, size_t count);

/* Whether one of its warnings holds `part`. */
bool warns_of(const struct manifest *manifest, const char *part);
/* NULL if the profile does not set it. */
const char *env_value(const struct profile *profile, const char *name);
