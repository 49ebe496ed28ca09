/* gzip goes through zlib, because libarchive does not verify its checksum, and xz through liblzma,
 * because libarchive does not limit its memory. */
#include "files/decompressor.h"

#include <archive.h>
#include <fcntl.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "files/build_limits.h"

enum {
    BLOCK_BYTES = 64 * KIB,
    XZ_STATE_MAX_BYTES = 1 * MIB, /* beside the dictionary */
};

struct kind {
    const char *magic;
    bool (*open)(struct decompressor *decompressor, struct error *err);
    /* Into the block. Returns as decompressor_read does. */
    ssize_t (*read)(struct decompressor *decompressor, struct error *err);
    int (*support)(struct archive *archive); /* for those that libarchive reads */
};

struct decompressor {
    const struct kind *kind;
    int fd;
    gzFile gzip;
    lzma_stream xz;
    struct archive *other;
    uint8_t xz_input[BLOCK_BYTES];
    uint8_t block[BLOCK_BYTES];
};

static bool fail_damaged(const char *cause, struct error *err)
{
    return error_set(err, "the archive is truncated or damaged: %s", cause ?: "unreadable data");
}

static bool open_gzip(struct decompressor *decompressor, struct error *err)
{
    auto_close int copy = fcntl(decompressor->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || (decompressor->gzip = gzdopen(copy, "rb")) == NULL)
        return error_errno(err, "read the archive");
    take_fd(&copy);
    gzbuffer(decompressor->gzip, BLOCK_BYTES);
    return true;
}

static ssize_t read_gzip(struct decompressor *decompressor, struct error *err)
{
    int length = gzread(decompressor->gzip, decompressor->block, BLOCK_BYTES);
    int code;
    gzerror(decompressor->gzip, &code);
    if (code == Z_OK)
        return length;
    fail_damaged(code == Z_BUF_ERROR ? "its gzip data stops early" : "its gzip data is wrong", err);
    return -1;
}

static bool open_xz(struct decompressor *decompressor, struct error *err)
{
    if (lzma_stream_decoder(&decompressor->xz, DICTIONARY_MAX_BYTES + XZ_STATE_MAX_BYTES,
                            LZMA_CONCATENATED) != LZMA_OK)
        abort();
    return true;
}

static bool explain_xz(lzma_ret code, struct error *err)
{
    if (code == LZMA_MEMLIMIT_ERROR)
        return error_limit(err, "the archive's xz dictionary is larger than the limit of %s",
                           size_text(DICTIONARY_MAX_BYTES).text);
    return fail_damaged(code == LZMA_BUF_ERROR ? "its xz data stops early" : "its xz data is wrong",
                        err);
}

static ssize_t read_xz(struct decompressor *decompressor, struct error *err)
{
    lzma_stream *xz = &decompressor->xz;
    xz->next_out = decompressor->block;
    xz->avail_out = BLOCK_BYTES;
    for (lzma_ret code = LZMA_OK; code == LZMA_OK && xz->avail_out > 0;) {
        if (xz->avail_in == 0) {
            ssize_t count = fd_read_full(decompressor->fd, decompressor->xz_input, BLOCK_BYTES);
            if (count < 0) {
                error_write_errno(err, "read the archive");
                return -1;
            }
            xz->next_in = decompressor->xz_input;
            xz->avail_in = (size_t)count;
        }
        code = lzma_code(xz, xz->avail_in == 0 ? LZMA_FINISH : LZMA_RUN);
        if (code != LZMA_OK && code != LZMA_STREAM_END) {
            explain_xz(code, err);
            return -1;
        }
    }
    return (ssize_t)(BLOCK_BYTES - xz->avail_out);
}

static bool explain_other(struct archive *archive, struct error *err)
{
    const char *cause = archive_error_string(archive);
    /* libzstd's own limit, of which libarchive passes on only the words. */
    if (cause != NULL && strstr(cause, "requires too much memory") != NULL)
        return error_limit(err, "the archive's zstd window is larger than the limit of 128 MiB");
    return fail_damaged(cause, err);
}

static bool open_other(struct decompressor *decompressor, struct error *err)
{
    struct archive *archive = decompressor->other = archive_read_new();
    if (archive == NULL)
        abort();
    /* A warning means that libarchive would run another program for it. */
    if (decompressor->kind->support(archive) != ARCHIVE_OK)
        return error_set(err, "this machine's libarchive lacks the archive's kind of compression");
    struct archive_entry *header;
    if (archive_read_support_format_raw(archive) != ARCHIVE_OK ||
        archive_read_open_fd(archive, decompressor->fd, BLOCK_BYTES) != ARCHIVE_OK ||
        archive_read_next_header(archive, &header) != ARCHIVE_OK)
        return explain_other(archive, err);
    return true;
}

static ssize_t read_other(struct decompressor *decompressor, struct error *err)
{
    ssize_t length = archive_read_data(decompressor->other, decompressor->block, BLOCK_BYTES);
    if (length < 0)
        explain_other(decompressor->other, err);
    return MAX(length, -1);
}

static const struct kind kinds[] = {
    {"\x1f\x8b\x08", open_gzip, read_gzip},
    {"\3757zXZ", open_xz, read_xz},
    {"\x28\xb5\x2f\xfd", open_other, read_other, archive_read_support_filter_zstd},
    /* As pzstd begins. */
    {"\x50\x2a\x4d\x18", open_other, read_other, archive_read_support_filter_zstd},
    {"BZh", open_other, read_other, archive_read_support_filter_bzip2},
};

bool decompressor_new(struct decompressor **decompressor, int fd, struct error *err)
{
    *decompressor = NULL;
    char start[8] = {0};
    if (pread(fd, start, sizeof(start), 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(err, "read the archive");
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LENGTH(kinds); kind++) {
        if (memcmp(start, kind->magic, strlen(kind->magic)) != 0)
            continue;
        *decompressor = memory_new(sizeof(**decompressor));
        (*decompressor)->kind = kind;
        (*decompressor)->fd = fd;
        if (kind->open(*decompressor, err))
            return true;
        decompressor_free(take_pointer(decompressor));
        return false;
    }
    return true;
}

void decompressor_free(struct decompressor *decompressor)
{
    if (decompressor == NULL)
        return;
    gzclose(decompressor->gzip);
    lzma_end(&decompressor->xz);
    archive_read_free(decompressor->other);
    free(decompressor);
}

ssize_t decompressor_read(struct decompressor *decompressor, const void **bytes, struct error *err)
{
    *bytes = decompressor->block;
    return decompressor->kind->read(decompressor, err);
}
