#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/terminal.h"

#define ERASE_TO_LINE_END "\033[K"

enum {
    BAR_COLUMNS = 30,
    BAR_INTERVAL_MS = 100,
    LINE_INTERVAL_MS = 5 * SECOND_MS,
};

static const char *const stage_names[] = {
    [UPLOAD_PACKING] = "Packing",
    [UPLOAD_SENDING] = "Uploading",
};

static void show(struct progress *progress, uint64_t done_bytes, uint64_t total_bytes)
{
    int percent = done_bytes >= total_bytes ? 100 : (int)(done_bytes * 100 / total_bytes);
    const char *stage = stage_names[progress->stage];
    if (!progress->is_on_terminal) {
        fprintf(stderr, "%s: %d%% of %s\n", stage, percent, size_text(total_bytes).text);
        return;
    }
    char bar[BAR_COLUMNS + 1] = "";
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = i < percent * BAR_COLUMNS / 100 ? '#' : '-';
    fprintf(stderr, "\r%-9s [%s] %3d%% of %s" ERASE_TO_LINE_END, stage, bar, percent,
            size_text(total_bytes).text);
    progress->has_open_line = true;
}

static void on_progress(enum upload_stage stage, uint64_t done_bytes, uint64_t total_bytes,
                        void *context)
{
    struct progress *progress = context;
    int64_t now_ms = clock_monotonic_ms();
    int64_t interval_ms = progress->is_on_terminal ? BAR_INTERVAL_MS : LINE_INTERVAL_MS;
    bool is_new = !progress->has_begun || stage != progress->stage;
    bool is_done = done_bytes >= total_bytes;
    if (!is_new && is_done == progress->is_done &&
        (is_done || now_ms - progress->shown_ms < interval_ms))
        return;

    if (is_new)
        progress_fini(progress);
    progress->has_begun = true;
    progress->is_done = is_done;
    progress->stage = stage;
    progress->shown_ms = now_ms;
    show(progress, done_bytes, total_bytes);
}

static void on_warning(const char *message, void *context)
{
    progress_fini(context);
    terminal_warn("%s", message);
}

struct upload_progress progress_init(struct progress *progress)
{
    *progress = (struct progress){
        .is_on_terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
    };
    return (struct upload_progress){on_progress, on_warning, progress};
}

void progress_fini(struct progress *progress)
{
    if (progress->has_open_line)
        fputc('\n', stderr);
    progress->has_open_line = false;
}
