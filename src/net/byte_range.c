#include "net/byte_range.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/units.h"

#define UNIT "bytes="

enum range_verdict byte_range_parse(struct byte_range *range, const char *header,
                                    uint64_t size_bytes)
{
    *range = (struct byte_range){0, size_bytes};
    if (header == NULL || size_bytes == 0 || strncasecmp(header, UNIT, strlen(UNIT)) != 0)
        return RANGE_WHOLE;
    auto_free char *text = string_copy(header + strlen(UNIT));
    char *after = text;
    const char *before = strsep(&after, "-");
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;
    if (after == NULL || (*before == '\0' && *after == '\0') ||
        (*before != '\0' && !number_parse(before, UINT64_MAX, &first)) ||
        (*after != '\0' && !number_parse(after, UINT64_MAX, &last)) || last < first)
        return RANGE_WHOLE;

    /* With no first byte, the number is a length from the end. */
    struct byte_range part =
        *before == '\0' ? (struct byte_range){size_bytes - MIN(last, size_bytes), size_bytes}
                        : (struct byte_range){first, MIN(last, size_bytes - 1) + 1};
    if (part.first >= size_bytes)
        return RANGE_OUTSIDE;
    *range = part;
    return RANGE_PART;
}
