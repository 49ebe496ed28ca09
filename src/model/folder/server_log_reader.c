/* The keeper adds and removes segments at any time, so a reader first opens them all, and then
 * reads only what it holds. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"
#include "model/folder/log_segment.h"

enum {
    /* A listing can be overtaken by a keeper that replaces every segment. */
    OPEN_ATTEMPTS = 8,
    /* How much is read for each byte of a tail: short lines are mostly their times. */
    TAIL_READ_FACTOR = 8,
};

struct segment {
    uint64_t offset;
    uint64_t end_offset;
    int fd;
};

/* Oldest first, with no gap between them. The last ends with a whole line. */
struct segments {
    struct segment items[SERVER_LOG_SEGMENTS];
    size_t count;
};

static void segments_fini(struct segments *segments)
{
    while (segments->count > 0)
        fd_close(&segments->items[--segments->count].fd);
}
#define auto_segments __attribute__((cleanup(segments_fini)))

/* Keeps the highest offsets, highest first. */
static void offer_offset(uint64_t *offsets, size_t *count, uint64_t offset)
{
    for (size_t i = 0; i < *count; i++) {
        uint64_t lower = MIN(offset, offsets[i]);
        offsets[i] = MAX(offset, offsets[i]);
        offset = lower;
    }
    if (*count < SERVER_LOG_SEGMENTS)
        offsets[(*count)++] = offset;
}

static bool list_offsets(uint64_t *offsets, size_t *count, int folder_fd)
{
    auto_closedir DIR *listing = folder_list(folder_fd, ".");
    if (listing == NULL)
        return false;
    for (struct dirent *entry; (entry = folder_next(listing)) != NULL;) {
        uint64_t offset = 0;
        if (text_starts_with(entry->d_name, SERVER_LOG_PREFIX) &&
            number_parse(entry->d_name + strlen(SERVER_LOG_PREFIX), INT64_MAX, &offset))
            offer_offset(offsets, count, offset);
    }
    return true;
}

static bool trim_to_whole_line(struct segment *segment)
{
    char last[LOG_STORED_LINE_MAX_BYTES];
    uint64_t length = segment->end_offset - segment->offset;
    uint64_t start = length - MIN(length, sizeof(last));
    ssize_t count = pread(segment->fd, last, length - start, (off_t)start);
    if (count < 0)
        return false;
    segment->end_offset = segment->offset + start + log_whole_length(last, (size_t)count);
    return true;
}

/* Opens the newest segment, and those that lead up to it. */
static bool open_listed(struct segments *segments, int folder_fd)
{
    uint64_t offsets[SERVER_LOG_SEGMENTS];
    size_t count = 0;
    if (!list_offsets(offsets, &count, folder_fd))
        return false;

    struct segment *items = segments->items;
    for (size_t i = 0; i < count; i++) {
        auto_close int fd = openat(folder_fd, log_segment_name(offsets[i]).text,
                                   O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) < 0)
            return i > 0 && errno == ENOENT;
        uint64_t end_offset = offsets[i] + (uint64_t)status.st_size;
        if (i > 0 && end_offset < offsets[i - 1])
            break;

        memmove(items + 1, items, segments->count++ * sizeof(*items));
        items[0] = (struct segment){offsets[i], i == 0 ? end_offset : offsets[i - 1], take_fd(&fd)};
        if (i == 0 && !trim_to_whole_line(&items[0]))
            return false;
    }
    return true;
}

static bool segments_open(struct segments *segments, int folder_fd, struct error *err)
{
    for (int attempt = 1; !open_listed(segments, folder_fd); attempt++) {
        if (errno != ENOENT || attempt == OPEN_ATTEMPTS)
            return error_errno(err, "open a server's log");
        segments_fini(segments);
    }
    return true;
}

static bool append_span(struct buffer *text, const struct segments *segments, uint64_t offset,
                        uint64_t end_offset, struct error *err)
{
    for (size_t i = 0; i < segments->count; i++) {
        const struct segment *segment = &segments->items[i];
        while (offset < MIN(end_offset, segment->end_offset)) {
            size_t wanted = MIN(end_offset, segment->end_offset) - offset;
            ssize_t count = pread(segment->fd, buffer_reserve(text, wanted), wanted,
                                  (off_t)(offset - segment->offset));
            if (count < 0)
                return error_errno(err, "read a server's log");
            if (count == 0)
                return error_set(err, "a server's log was cut short while it was read");
            buffer_advance(text, (size_t)count);
            offset += (uint64_t)count;
        }
    }
    return true;
}

/* Moves an offset that lies within a line on to the start of the next. */
static bool align_to_line(uint64_t *offset, const struct segments *segments, struct error *err)
{
    if (*offset == segments->items[0].offset)
        return true;
    auto_buffer struct buffer rest = {0};
    uint64_t from = *offset - 1;
    if (!append_span(&rest, segments, from, from + LOG_STORED_LINE_MAX_BYTES, err))
        return false;
    *offset += strcspn(buffer_text(&rest), "\n");
    return true;
}

static bool read_lines(struct buffer *text, struct server_log_range *range,
                       const struct segments *segments, uint64_t offset, size_t max_bytes,
                       struct error *err)
{
    range->end_offset = segments->items[segments->count - 1].end_offset;
    range->offset = MIN(MAX(offset, segments->items[0].offset), range->end_offset);
    if (range->offset == range->end_offset)
        return true;
    if (!align_to_line(&range->offset, segments, err))
        return false;

    size_t start = text->length;
    uint64_t length = MIN(max_bytes, range->end_offset - range->offset);
    bool was_read = append_span(text, segments, range->offset, range->offset + length, err);
    size_t whole = log_whole_length(buffer_text(text) + start, text->length - start);
    buffer_truncate(text, was_read ? start + whole : start);
    return was_read;
}

bool server_log_read(struct buffer *text, struct server_log_range *range, int folder_fd,
                     uint64_t offset, size_t max_bytes, struct error *err)
{
    *range = (struct server_log_range){0};
    auto_segments struct segments segments = {0};
    if (!segments_open(&segments, folder_fd, err))
        return false;
    return segments.count == 0 || read_lines(text, range, &segments, offset, max_bytes, err);
}

static void append_without_times(struct buffer *text, const char *lines)
{
    for (const char *end; (end = strchr(lines, '\n')) != NULL; lines = end + 1) {
        const char *start = lines + MIN(LOG_TIME_BYTES, end - lines);
        buffer_append(text, start, (size_t)(end + 1 - start));
    }
}

/* Where the last `max_bytes` begin: at a line or, if even the last is too long, at a character. */
static size_t tail_start(const struct buffer *lines, size_t max_bytes)
{
    if (lines->length <= max_bytes)
        return 0;
    size_t start = lines->length - max_bytes;
    size_t next_line = start + strcspn(lines->data + start - 1, "\n");
    if (next_line < lines->length)
        return next_line;
    while (start < lines->length &&
           utf8_character_length(lines->data + start, lines->length - start) == 0)
        start++;
    return start;
}

void server_log_tail(struct buffer *text, int folder_fd, size_t max_bytes)
{
    struct error ignored;
    auto_segments struct segments segments = {0};
    if (!segments_open(&segments, folder_fd, &ignored) || segments.count == 0)
        return;

    uint64_t end_offset = segments.items[segments.count - 1].end_offset;
    uint64_t length = MIN(end_offset, max_bytes * TAIL_READ_FACTOR + LOG_STORED_LINE_MAX_BYTES);
    auto_buffer struct buffer stored = {0};
    struct server_log_range range;
    if (!read_lines(&stored, &range, &segments, end_offset - length, length, &ignored))
        return;

    auto_buffer struct buffer lines = {0};
    append_without_times(&lines, buffer_text(&stored));
    size_t start = tail_start(&lines, max_bytes);
    buffer_append(text, buffer_text(&lines) + start, lines.length - start);
}
