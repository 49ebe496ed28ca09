#include "files/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "base/charset.h"
#include "base/text.h"
#include "files/build_limits.h"
#include "files/decompressor.h"
#include "files/path.h"

/* Headers and padding are in no member's size, and could unpack for ever too. */
#define TAR_MAX_BYTES (2 * BUILD_MAX_BYTES)

enum {
    BLOCK_BYTES = 64 * KIB,
    USUAL_FILE_MODE = 0644,
    USUAL_FOLDER_MODE = 0755,
};

struct archive_reader {
    struct archive *archive;
    const atomic_bool *cancelled;
    uint64_t total_bytes;

    struct decompressor *decompressor; /* NULL for a zip or a plain tar */
    uint64_t tar_bytes;
    struct error input_error; /* says more than libarchive does when its input fails */

    struct member member;
    struct buffer path;
    struct buffer target;
};

static bool reader_is_zip(const struct archive_reader *reader)
{
    return (archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
}

static bool reader_fail(const struct archive_reader *reader, struct error *err)
{
    if (reader->input_error.message[0] != '\0') {
        *err = reader->input_error;
        return false;
    }
    const char *cause = archive_error_string(reader->archive);
    return error_set(err, "the archive is truncated, damaged or packed in an unknown way: %s",
                     path_text(cause == NULL ? "unreadable data" : cause).text);
}

static bool reader_goes_on(const struct archive_reader *reader, struct error *err)
{
    return !atomic_load(reader->cancelled) || error_set(err, "reading the archive was cancelled");
}

static la_ssize_t reader_decompress(struct archive *archive, void *context, const void **bytes)
{
    struct archive_reader *reader = context;
    struct error *err = &reader->input_error;
    bool goes_on = reader->tar_bytes <= TAR_MAX_BYTES
                       ? reader_goes_on(reader, err)
                       : error_limit(err, "the archive unpacks to more than the limit of %s",
                                     size_text(BUILD_MAX_BYTES).text);
    ssize_t length = goes_on ? decompressor_read(reader->decompressor, bytes, err) : -1;
    reader->tar_bytes += (uint64_t)MAX(length, 0);
    return length;
}

static bool reader_open(struct archive_reader *reader, int fd, struct error *err)
{
    if (!decompressor_new(&reader->decompressor, fd, err))
        return false;
    archive_read_support_format_tar(reader->archive);
    /* Only the seeking zip reader sees the central directory, where modes and links are. */
    archive_read_support_format_zip_seekable(reader->archive);
    int result = reader->decompressor == NULL
                     ? archive_read_open_fd(reader->archive, fd, BLOCK_BYTES)
                     : archive_read_open(reader->archive, reader, NULL, reader_decompress, NULL);
    if (result == ARCHIVE_OK)
        return true;
    if (reader->input_error.message[0] != '\0')
        return reader_fail(reader, err);
    if (reader->decompressor != NULL)
        return error_set(err, "the archive is damaged, or what was compressed is not a tar");

    char magic[3] = {0};
    if (pread(fd, magic, 2, 0) == 2 && text_equal(magic, "PK"))
        return error_set(err, "the archive is truncated: the zip's list of files is missing");
    return error_set(err, "this is not an archive that Lodge reads: send a zip, or a tar that is "
                          "plain or compressed with gzip, zstd, xz or bzip2");
}

/* Drops empty and "." names. In a zip, also undoes Windows's backslashes and code page. */
static bool tidy_path(const struct archive_reader *reader, const char *name, struct buffer *path,
                      struct error *err)
{
    if (name == NULL)
        return error_set(err, "a name in the archive is not in the encoding that it states");
    bool is_zip = reader_is_zip(reader);
    auto_buffer struct buffer decoded = {0};
    if (is_zip && !utf8_is_valid(name, strlen(name)) &&
        charset_decode(&decoded, "CP437", name, strlen(name)))
        name = decoded.data;

    const char *separators = is_zip ? "/\\" : "/";
    bool has_drive = is_zip && isalpha((uint8_t)name[0]) && name[1] == ':' && name[2] != '\0' &&
                     strchr(separators, name[2]) != NULL;
    if (has_drive || strspn(name, separators) > 0)
        return error_set(err, "%s is an absolute path, which reaches outside the build's folder",
                         path_text(name).text);

    buffer_truncate(path, 0);
    while (*name != '\0') {
        size_t length = strcspn(name, separators);
        if (length != 1 || name[0] != '.')
            buffer_format(path, "%s%.*s", path->length > 0 ? "/" : "", (int)length, name);
        name += length + strspn(name + length, separators);
    }
    return path->length == 0 || path_check(path->data, err);
}

static void describe_ordinary(struct archive_reader *reader, struct archive_entry *header)
{
    struct entry *entry = &reader->member.entry;
    mode_t type = archive_entry_filetype(header);
    mode_t mode = archive_entry_perm(header) & ENTRY_MODE_MASK;
    bool is_windows_folder =
        reader_is_zip(reader) && text_ends_with(archive_entry_pathname(header), "\\");

    if (type == AE_IFDIR || is_windows_folder) {
        /* A zip without modes leaves a folder none, or a file's, with which nobody can enter. */
        entry->kind = ENTRY_FOLDER;
        entry->mode = (mode & S_IXUSR) && (mode & S_IRUSR) ? (uint16_t)mode : USUAL_FOLDER_MODE;
    } else if (type == AE_IFLNK) {
        entry->kind = ENTRY_LINK;
        entry->target = archive_entry_symlink(header) ?: "";
    } else if (type == AE_IFREG) {
        entry->kind = ENTRY_FILE;
        entry->mode = mode != 0 ? (uint16_t)mode : USUAL_FILE_MODE;
        entry->size_bytes = (uint64_t)archive_entry_size(header);
    } else {
        reader->member.kind = MEMBER_SPECIAL;
    }
}

/* libarchive grants such a member any dictionary, of which it fills as much as its own size. */
static bool reader_is_at_lzma_member(const struct archive_reader *reader)
{
    const char *method = archive_format_name(reader->archive);
    return text_ends_with(method, "(lzma)") || text_ends_with(method, "(xz)");
}

static bool reader_describe(struct archive_reader *reader, struct archive_entry *header,
                            struct error *err)
{
    if (!tidy_path(reader, archive_entry_pathname(header), &reader->path, err))
        return false;
    const char *path = buffer_text(&reader->path);
    if (archive_entry_is_encrypted(header))
        return error_set(err, "%s is encrypted: make the archive without a password",
                         path_text(path).text);

    uint64_t size_bytes = (uint64_t)archive_entry_size(header);
    if (size_bytes > BUILD_MAX_BYTES - reader->total_bytes)
        return error_limit(err, "with %s, the archive unpacks to more than the limit of %s",
                           path_text(path).text, size_text(BUILD_MAX_BYTES).text);
    reader->total_bytes += size_bytes;
    if (size_bytes > DICTIONARY_MAX_BYTES && reader_is_at_lzma_member(reader))
        return error_limit(err,
                           "%s is larger than the limit of %s for a file that a zip holds as LZMA "
                           "or xz: make the zip with Deflate",
                           path_text(path).text, size_text(DICTIONARY_MAX_BYTES).text);

    reader->member = (struct member){.entry.path = path};
    if (archive_entry_hardlink(header) == NULL) {
        describe_ordinary(reader, header);
        return true;
    }
    if (!tidy_path(reader, archive_entry_hardlink(header), &reader->target, err))
        return error_wrap(err, "the hard link %s", path_text(path).text);
    reader->member.kind = MEMBER_HARD_LINK;
    reader->member.entry.target = buffer_text(&reader->target);
    return true;
}

static bool pass_zeros(const struct archive_reader *reader, uint64_t count, chunk_handler *on_data,
                       void *context, struct error *err)
{
    static const char zeros[4 * KIB];
    for (size_t length; count > 0; count -= length) {
        length = MIN(count, sizeof(zeros));
        if (!reader_goes_on(reader, err) || !on_data(zeros, length, context, err))
            return false;
    }
    return true;
}

bool archive_member_read(struct archive_reader *reader, chunk_handler *on_data, void *context,
                         struct error *err)
{
    const struct entry *file = &reader->member.entry;
    for (uint64_t done_bytes = 0; reader_goes_on(reader, err);) {
        const void *bytes;
        size_t length;
        la_int64_t offset;
        int result = archive_read_data_block(reader->archive, &bytes, &length, &offset);
        if (result == ARCHIVE_EOF)
            return pass_zeros(reader, file->size_bytes - done_bytes, on_data, context, err);
        if (result != ARCHIVE_OK)
            return reader_fail(reader, err);
        if (length == 0)
            continue;

        uint64_t start = (uint64_t)offset;
        if (start < done_bytes || start > file->size_bytes || length > file->size_bytes - start)
            return error_set(err, "the archive is damaged: %s is larger than it states",
                             path_text(file->path).text);
        if (!pass_zeros(reader, start - done_bytes, on_data, context, err) ||
            !on_data(bytes, length, context, err))
            return false;
        done_bytes = start + length;
    }
    return false;
}

static bool reader_check_end(struct archive_reader *reader, struct error *err)
{
    /* libarchive takes a tar that stops between two members for a whole one. */
    if (!reader_is_zip(reader) &&
        archive_filter_bytes(reader->archive, 0) == archive_read_header_position(reader->archive))
        return error_set(err, "the archive is truncated: the tar's end marker is missing");

    /* The compression's checksum comes after the tar's padding. */
    for (la_ssize_t length = 1; reader->decompressor != NULL && length > 0;) {
        const void *bytes;
        length = reader_decompress(reader->archive, reader, &bytes);
    }
    return reader->input_error.message[0] == '\0' || reader_fail(reader, err);
}

static bool reader_run(struct archive_reader *reader, member_handler *on_member, void *context,
                       struct error *err)
{
    for (size_t count = 0; count <= BUILD_MAX_ENTRIES; count++) {
        struct archive_entry *header;
        int result = archive_read_next_header(reader->archive, &header);
        if (result == ARCHIVE_EOF)
            return reader_check_end(reader, err);
        /* A name that is not UTF-8 gets a warning, and is still there. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return reader_fail(reader, err);
        if (!reader_describe(reader, header, err))
            return false;
        bool is_root = reader->path.length == 0;
        if ((!is_root && !on_member(reader, &reader->member, context, err)) ||
            !reader_goes_on(reader, err))
            return false;
    }
    return error_limit(err, "the archive has more than the limit of %d files and folders",
                       BUILD_MAX_ENTRIES);
}

bool archive_each_member(int fd, const atomic_bool *cancelled, member_handler *on_member,
                         void *context, struct error *err)
{
    /* libarchive converts names to the thread's locale, and drops those that it cannot. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    struct archive_reader reader = {.archive = archive_read_new(), .cancelled = cancelled};
    if (reader.archive == NULL)
        abort();
    bool is_read = reader_open(&reader, fd, err) && reader_run(&reader, on_member, context, err);
    archive_read_free(reader.archive);
    decompressor_free(reader.decompressor);
    buffer_fini(&reader.path);
    buffer_fini(&reader.target);

    uselocale(previous);
    if (utf8 != NULL)
        freelocale(utf8);
    return is_read;
}
