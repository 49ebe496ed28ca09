/* The newest segment may end in part of a line, after a kill or a full disk. Readers ignore that
 * part, and the next write goes over it. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/folder/log_segment.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum {
    GATHER_MAX_BYTES = 64 * 1024,
    UTF8_MAX_BYTES = 4,
};

struct server_log_writer {
    int folder_fd;
    int segment_fd;
    uint64_t segment_offsets[SERVER_LOG_SEGMENTS]; /* oldest first */
    size_t segment_count;
    size_t segment_length;
    uint64_t end_offset;

    struct buffer gathered;
    int64_t stamp_ms;
    struct timestamp stamp;

    uint64_t dropped_lines;
    int drop_errno;
};

struct server_log_writer *server_log_writer_new(int folder_fd)
{
    struct server_log_writer *writer = memory_new(sizeof(*writer));
    writer->folder_fd = folder_fd;
    writer->segment_fd = -1;
    writer->stamp = timestamp_of(writer->stamp_ms);
    return writer;
}

/* Copies one line's worth of `text`, mended. Returns how much of `text` that used. */
static size_t append_mended(struct buffer *out, const char *text, size_t length)
{
    char *line = buffer_reserve(out, MIN(length * UTF8_MAX_BYTES, SERVER_LOG_MAX_LINE_BYTES));
    size_t used = 0;
    size_t filled = 0;
    while (used < length && filled < SERVER_LOG_MAX_LINE_BYTES) {
        unsigned char byte = (unsigned char)text[used];
        if (byte == '\n') {
            used++;
            break;
        }
        if (byte != 0 && byte < 0x80) {
            line[filled++] = text[used++];
            continue;
        }
        size_t valid = byte == 0 ? 0 : utf8_character_length(text + used, length - used);
        size_t size = valid == 0 ? sizeof(REPLACEMENT_CHARACTER) - 1 : valid;
        if (filled + size > SERVER_LOG_MAX_LINE_BYTES)
            break;
        memcpy(line + filled, valid == 0 ? REPLACEMENT_CHARACTER : text + used, size);
        filled += size;
        used += MAX(valid, 1);
    }
    buffer_advance(out, filled);
    return used;
}

void server_log_add(struct server_log_writer *writer, int64_t wall_ms, const char *line,
                    size_t length)
{
    if (wall_ms != writer->stamp_ms) {
        writer->stamp_ms = wall_ms;
        writer->stamp = timestamp_of(wall_ms);
    }
    size_t used = 0;
    do {
        buffer_append(&writer->gathered, writer->stamp.text, LOG_TIME_BYTES - 1);
        buffer_append_char(&writer->gathered, ' ');
        if (length > 0)
            used += append_mended(&writer->gathered, line + used, length - used);
        buffer_append_char(&writer->gathered, '\n');
        if (writer->gathered.length >= GATHER_MAX_BYTES)
            server_log_flush(writer);
    } while (used < length);
}

static bool begin_segment(struct server_log_writer *writer)
{
    uint64_t *offsets = writer->segment_offsets;
    if (writer->segment_count == SERVER_LOG_SEGMENTS) {
        unlinkat(writer->folder_fd, log_segment_name(offsets[0]).text, 0);
        writer->segment_count--;
        memmove(offsets, offsets + 1, writer->segment_count * sizeof(*offsets));
    }
    int fd = openat(writer->folder_fd, log_segment_name(writer->end_offset).text,
                    O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;

    fd_close(&writer->segment_fd);
    writer->segment_fd = fd;
    writer->segment_length = 0;
    offsets[writer->segment_count++] = writer->end_offset;
    return true;
}

/* Returns how many bytes of whole lines were kept. If that is not all, errno says why. */
static size_t write_to_segment(struct server_log_writer *writer, const char *lines, size_t length)
{
    size_t written = 0;
    while (written < length) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(writer->segment_fd, lines + written, length - written,
                                      (off_t)(writer->segment_length + written)));
        if (count <= 0)
            break;
        written += (size_t)count;
    }
    size_t kept = log_whole_length(lines, written);
    writer->segment_length += kept;
    writer->end_offset += kept;

    int cause = errno;
    if (kept < written && ftruncate(writer->segment_fd, (off_t)writer->segment_length) < 0)
        errno = cause;
    return kept;
}

/* As write_to_segment, over as many segments as it takes. */
static size_t write_lines(struct server_log_writer *writer, const char *lines, size_t length)
{
    size_t kept = 0;
    while (kept < length) {
        size_t room =
            writer->segment_fd < 0 ? 0 : SERVER_LOG_SEGMENT_BYTES - writer->segment_length;
        size_t fitting = log_whole_length(lines + kept, MIN(room, length - kept));
        if (fitting == 0) {
            if (!begin_segment(writer))
                break;
            continue;
        }
        size_t written = write_to_segment(writer, lines + kept, fitting);
        kept += written;
        if (written < fitting)
            break;
    }
    return kept;
}

static bool confess_drops(struct server_log_writer *writer)
{
    if (writer->dropped_lines == 0)
        return true;
    auto_free char *line =
        string_format("%s lodge: %" PRIu64 " lines of this log were dropped: %s\n",
                      writer->stamp.text, writer->dropped_lines, strerror(writer->drop_errno));
    if (write_lines(writer, line, strlen(line)) == 0)
        return false;
    writer->dropped_lines = 0;
    return true;
}

void server_log_flush(struct server_log_writer *writer)
{
    struct buffer *lines = &writer->gathered;
    size_t kept = confess_drops(writer) ? write_lines(writer, lines->data, lines->length) : 0;
    if (kept < lines->length)
        writer->drop_errno = errno;
    for (size_t i = kept; i < lines->length; i++)
        writer->dropped_lines += lines->data[i] == '\n';
    buffer_truncate(lines, 0);
}

void server_log_writer_free(struct server_log_writer *writer)
{
    if (writer == NULL)
        return;
    server_log_flush(writer);
    fd_close(&writer->segment_fd);
    buffer_fini(&writer->gathered);
    free(writer);
}
