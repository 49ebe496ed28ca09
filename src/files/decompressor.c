/* gzip goes through zlib, because libarchive does not verify its checksum. */
#include "files/decompressor.h"

#include <archive.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/units.h"

enum {
    BLOCK_BYTES = 64 * KIB,
};

struct decompressor {
    gzFile gzip;
    struct archive *other;
    char block[BLOCK_BYTES];
};

static bool fail_damaged(const char *cause, struct error *err)
{
    return error_set(err, "the archive is truncated or damaged: %s", cause ?: "unreadable data");
}

static bool open_gzip(struct decompressor *decompressor, int fd, struct error *err)
{
    auto_close int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || (decompressor->gzip = gzdopen(copy, "rb")) == NULL)
        return error_errno(err, "read the archive");
    take_fd(&copy);
    gzbuffer(decompressor->gzip, BLOCK_BYTES);
    return true;
}

static bool open_other(struct decompressor *decompressor, int fd, int (*support)(struct archive *),
                       struct error *err)
{
    struct archive *archive = decompressor->other = archive_read_new();
    if (archive == NULL)
        abort();
    /* A warning means that libarchive would run another program for it. */
    if (support(archive) != ARCHIVE_OK)
        return error_set(err, "this machine's libarchive lacks the archive's kind of compression");
    struct archive_entry *header;
    if (archive_read_support_format_raw(archive) != ARCHIVE_OK ||
        archive_read_open_fd(archive, fd, BLOCK_BYTES) != ARCHIVE_OK ||
        archive_read_next_header(archive, &header) != ARCHIVE_OK)
        return fail_damaged(archive_error_string(archive), err);
    return true;
}

bool decompressor_new(struct decompressor **decompressor, int fd, struct error *err)
{
    static const struct {
        const char *magic;
        int (*support)(struct archive *archive);
    } kinds[] = {
        {"\x1f\x8b\x08", NULL},
        {"\x28\xb5\x2f\xfd", archive_read_support_filter_zstd},
        {"\x50\x2a\x4d\x18", archive_read_support_filter_zstd}, /* as pzstd begins */
        {"\3757zXZ", archive_read_support_filter_xz},
        {"BZh", archive_read_support_filter_bzip2},
    };
    *decompressor = NULL;
    char start[8] = {0};
    if (pread(fd, start, sizeof(start), 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(err, "read the archive");
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        if (memcmp(start, kinds[i].magic, strlen(kinds[i].magic)) != 0)
            continue;
        *decompressor = memory_new(sizeof(**decompressor));
        if (kinds[i].support == NULL ? open_gzip(*decompressor, fd, err)
                                     : open_other(*decompressor, fd, kinds[i].support, err))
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
    archive_read_free(decompressor->other);
    free(decompressor);
}

ssize_t decompressor_read(struct decompressor *decompressor, const void **bytes, struct error *err)
{
    *bytes = decompressor->block;
    if (decompressor->other != NULL) {
        ssize_t length = archive_read_data(decompressor->other, decompressor->block, BLOCK_BYTES);
        if (length < 0)
            fail_damaged(archive_error_string(decompressor->other), err);
        return MAX(length, -1);
    }

    int length = gzread(decompressor->gzip, decompressor->block, BLOCK_BYTES);
    int code;
    gzerror(decompressor->gzip, &code);
    if (code == Z_OK)
        return length;
    fail_damaged(code == Z_BUF_ERROR ? "its gzip data stops early" : "its gzip data is wrong", err);
    return -1;
}
