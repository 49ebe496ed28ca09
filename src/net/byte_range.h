/* HTTP's Range header, as far as it asks for one range of bytes. */
#pragma once

#include <stdint.h>

struct byte_range {
    uint64_t first;
    uint64_t end; /* one past the last */
};

enum range_verdict {
    RANGE_WHOLE, /* no header, a malformed one, or several ranges: a server may ignore those */
    RANGE_PART,
    RANGE_OUTSIDE,
};

/* `header` may be NULL. `range` is all of `size_bytes`, unless the verdict is RANGE_PART. */
enum range_verdict byte_range_parse(struct byte_range *range, const char *header,
                                    uint64_t size_bytes);
