/* A server's log on disk, in its folder: written by the keeper, read by the cluster.
 *
 * Each line is "2026-01-02T03:04:05.678Z TEXT\n", in valid UTF-8 without NULs. Lines go into
 * segments, each named "log." and the offset of its first byte; when there are too many, the oldest
 * is removed. An offset counts every byte ever logged. Every call blocks on the disk.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

#define SERVER_LOG_PREFIX "log."

enum {
    SERVER_LOG_SEGMENT_BYTES = 4 * 1024 * 1024,
    SERVER_LOG_SEGMENTS = 4,
    /* A longer line is split. */
    SERVER_LOG_MAX_LINE_BYTES = 16 * 1024,
};

struct server_log_range {
    uint64_t offset;     /* of the first byte read */
    uint64_t end_offset; /* of the whole log so far */
};

/* Appends up to `max_bytes` of whole lines, from `offset` or else the oldest line still kept.
 * A log that has not begun is empty. Safe while the keeper writes. */
bool server_log_read(struct buffer *text, struct server_log_range *range, int folder_fd,
                     uint64_t offset, size_t max_bytes, struct error *err);

/* Appends the last lines, without their times, up to `max_bytes`. */
void server_log_tail(struct buffer *text, int folder_fd, size_t max_bytes);

struct server_log_writer;

struct server_log_writer *server_log_writer_new(int folder_fd);
/* Gathers one line, mending what is not UTF-8. */
void server_log_add(struct server_log_writer *writer, int64_t wall_ms, const char *line,
                    size_t length);
/* Writes what was gathered. Lines that the disk refuses are dropped whole, and the log says so
 * once it can. */
void server_log_flush(struct server_log_writer *writer);
void server_log_writer_free(struct server_log_writer *writer);
