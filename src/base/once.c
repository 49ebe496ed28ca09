#include "base/once.h"

#include <string.h>

enum {
    /* Beyond this, all is forgotten. */
    SAID_MAX_BYTES = 64 * 1024,
};

bool once_is_new(struct buffer *said, const char *line)
{
    auto_free char *entry = string_format("\n%s\n", line);
    if (strstr(buffer_text(said), entry) != NULL)
        return false;
    if (said->length > SAID_MAX_BYTES)
        buffer_fini(said);
    buffer_append_text(said, entry);
    return true;
}
