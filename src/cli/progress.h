/* An upload's progress, on standard error: a bar on a terminal, and a few plain lines elsewhere. */
#pragma once

#include "client/build_upload.h"

struct progress {
    bool is_on_terminal;
    bool has_begun;
    bool is_done; /* with this stage */
    bool has_open_line;
    enum upload_stage stage;
    int64_t shown_ms;
};

/* Returns the callbacks that feed `progress`. */
struct upload_progress progress_init(struct progress *progress);
/* Ends the bar's line. */
void progress_fini(struct progress *progress);
