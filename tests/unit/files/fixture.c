#include "unit/files/fixture.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <sodium.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "files/path.h"

int scratch_enter(void **state)
{
    char *path = string_format("%s/lodge-files-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    *state = path;
    umask(022);
    return mkdtemp(path) == NULL ? -1 : chdir(path);
}

int scratch_leave(void **state)
{
    auto_free char *path = *state;
    struct error err;
    return chdir("/") == 0 && tree_remove(AT_FDCWD, path, &err) ? 0 : -1;
}

void append_noise(struct buffer *out, size_t length, uint8_t seed)
{
    uint8_t key[randombytes_SEEDBYTES] = {seed};
    randombytes_buf_deterministic(buffer_reserve(out, length), length, key);
    buffer_advance(out, length);
}

static void make_parents(const char *path)
{
    struct error err;
    auto_free char *folder = string_format("./%.*s", (int)path_parent_length(path), path);
    auto_close int fd = folder_open_or_make(AT_FDCWD, folder, 0755, &err);
    assert_succeeds(fd >= 0);
}

void put_bytes(const char *path, const struct buffer *contents, mode_t mode)
{
    struct error err;
    make_parents(path);
    assert_succeeds(
        file_replace(AT_FDCWD, path, contents->data, contents->length, mode, SURVIVES_KILL, &err));
}

void put_text(const char *path, const char *text, mode_t mode)
{
    put_bytes(path, &(struct buffer){.data = (char *)text, .length = strlen(text)}, mode);
}

void put_link(const char *path, const char *target)
{
    make_parents(path);
    assert_int_equal(symlink(target, path), 0);
}

void assert_file_holds(const char *path, const char *bytes, size_t length)
{
    struct error err;
    auto_buffer struct buffer contents = {0};
    assert_succeeds(file_read(&contents, AT_FDCWD, path, length, &err));
    assert_int_equal(contents.length, length);
    assert_true(memcmp(contents.data, bytes, length) == 0);
}

static la_ssize_t append_block(struct archive *archive, void *out, const void *bytes, size_t length)
{
    buffer_append(out, bytes, length);
    return (la_ssize_t)length;
}

static void write_item(struct archive *archive, const struct item *item)
{
    mode_t mode = item->mode == 0 ? 0644 : item->mode;
    if ((mode & S_IFMT) == 0)
        mode |= S_IFREG;
    size_t length = S_ISREG(mode) && item->text != NULL ? strlen(item->text) : 0;

    struct archive_entry *header = archive_entry_new();
    archive_entry_copy_pathname(header, item->path);
    archive_entry_set_mode(header, mode);
    archive_entry_set_size(header, (la_int64_t)length);
    if (S_ISLNK(mode))
        archive_entry_copy_symlink(header, item->text);
    if (item->hard_link != NULL)
        archive_entry_copy_hardlink(header, item->hard_link);
    assert_true(archive_write_header(archive, header) >= ARCHIVE_WARN);
    if (length > 0)
        assert_int_equal(archive_write_data(archive, item->text, length), length);
    archive_entry_free(header);
}

void write_archive(struct buffer *out, const char *format, const char *filter, const char *options,
                   const struct item *items)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format_by_name(archive, format), ARCHIVE_OK);
    if (filter != NULL)
        assert_int_equal(archive_write_add_filter_by_name(archive, filter), ARCHIVE_OK);
    assert_int_equal(archive_write_set_options(archive, options), ARCHIVE_OK);
    archive_write_set_passphrase(archive, "used only with an option that encrypts");
    archive_write_set_bytes_in_last_block(archive, 1);
    assert_int_equal(archive_write_open(archive, out, NULL, append_block, NULL), ARCHIVE_OK);
    for (; items->path != NULL; items++)
        write_item(archive, items);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    uselocale(previous);
    freelocale(utf8);
}
