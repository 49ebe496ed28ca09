#include "unit/model/manifest/parsing.h"

#include "base/text.h"

struct manifest *accept_bytes(const char *bytes, size_t length)
{
    struct error err;
    struct manifest *manifest = manifest_parse("lodge.yaml", bytes, length, &err);
    if (manifest == NULL)
        fail_msg("%s\nwas refused: %s", bytes, err.message);
    return manifest;
}

struct manifest *accept_text(const char *text)
{
    return accept_bytes(text, strlen(text));
}

void manifest_cleanup(struct manifest **manifest)
{
    manifest_free(*manifest);
}

void assert_refused(const struct refusal *refusals, size_t count)
{
    for (const struct refusal *one = refusals; one < refusals + count; one++) {
        struct error err;
        auto_free char *place = string_format("lodge.yaml:%d: ", one->line);
        if (manifest_parse("lodge.yaml", one->text, strlen(one->text), &err) != NULL)
            fail_msg("%.200s\nwas accepted", one->text);
        if (!text_starts_with(err.message, place) || strstr(err.message, one->part) == NULL)
            fail_msg("%.200s\ngave \"%s\", not %s\"%s\"", one->text, err.message, place, one->part);
    }
}

bool warns_of(const struct manifest *manifest, const char *part)
{
    for (size_t i = 0; i < manifest->warning_count; i++) {
        if (strstr(manifest->warnings[i], part) != NULL)
            return true;
    }
    return false;
}

const char *env_value(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->launch.env_count; i++) {
        if (text_equal(profile->launch.env[i].name, name))
            return profile->launch.env[i].value;
    }
    return NULL;
}
