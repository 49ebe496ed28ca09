/* Each member is made by its last name, in a folder that the kernel has looked up as if the layer
 * were the root. So neither ".." nor a link that an earlier member made can lead out. */
#include "files/oci/layer_unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/tree.h"
#include "files/build_limits.h"
#include "files/path.h"

#define WHITEOUT_PREFIX ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"
#define OPAQUE_ATTRIBUTE "trusted.overlay.opaque"

enum {
    IMPLIED_FOLDER_MODE = 0755,
    LOOKUP_ATTEMPTS = 64,
};

struct unpacking {
    struct layer_reader *reader;
    struct archive *archive;
    int root_fd;
    struct error input_error; /* says more than libarchive does when its input fails */
};

struct place {
    int folder_fd;
    const char *name;
};

static bool fail_to_read(const struct unpacking *unpacking, struct error *err)
{
    if (unpacking->input_error.message[0] != '\0')
        return error_set(err, "%s", unpacking->input_error.message);
    return error_set(err, "it is not a whole tar: %s",
                     path_text(archive_error_string(unpacking->archive) ?: "damaged").text);
}

static int open_folder(int root_fd, const char *path, size_t length)
{
    auto_free char *copy = string_format("/%.*s", (int)length, path);
    struct open_how how = {.flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    /* The kernel gives up on ".." if anything on the machine is mounted or renamed meanwhile. */
    for (int attempt = 1;; attempt++) {
        int fd = (int)syscall(SYS_openat2, root_fd, copy, &how, sizeof(how));
        if (fd >= 0 || errno != EAGAIN || attempt == LOOKUP_ATTEMPTS)
            return fd;
    }
}

static bool mark_opaque(int folder_fd, const char *name)
{
    auto_close int fd = openat(folder_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && fsetxattr(fd, OPAQUE_ATTRIBUTE, "y", 1, 0) == 0;
}

/* One that takes the place of a whiteout or a file must go on hiding what is below. */
static bool make_folder(struct place place)
{
    struct stat st;
    bool exists = fstatat(place.folder_fd, place.name, &st, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && S_ISDIR(st.st_mode))
        return true;
    return (!exists || unlinkat(place.folder_fd, place.name, 0) == 0) &&
           mkdirat(place.folder_fd, place.name, 0) == 0 &&
           fchmodat(place.folder_fd, place.name, IMPLIED_FOLDER_MODE, 0) == 0 &&
           (!exists || mark_opaque(place.folder_fd, place.name));
}

/* A tar need not list the folders that its members are in. */
static int open_parent(int root_fd, const char *path)
{
    size_t length = path_parent_length(path);
    int fd = open_folder(root_fd, path, length);
    if (fd >= 0 || (errno != ENOENT && errno != ENOTDIR) || length == 0)
        return fd;
    auto_free char *parent = string_copy_bytes(path, length);
    auto_close int above_fd = open_parent(root_fd, parent);
    if (above_fd < 0 || !make_folder((struct place){above_fd, path_name(parent)}))
        return -1;
    return open_folder(root_fd, path, length);
}

/* Drops empty and "." names, which leaves nothing of the root. */
static bool tidy_path(const char *name, struct buffer *path, struct error *err)
{
    if (name == NULL)
        return error_set(err, "a name in it is not in the encoding that it states");
    while (*(name += strspn(name, "/")) != '\0') {
        size_t length = strcspn(name, "/");
        if (length != 1 || name[0] != '.')
            buffer_format(path, "%s%.*s", path->length > 0 ? "/" : "", (int)length, name);
        name += length;
    }
    return path->length == 0 || path_check(path->data, err);
}

/* A whiteout hides only what lower layers have. */
static bool make_whiteout(struct place place)
{
    if (text_equal(place.name, OPAQUE_WHITEOUT))
        return mark_opaque(place.folder_fd, ".");
    const char *hidden = place.name + strlen(WHITEOUT_PREFIX);
    if (*hidden == '\0' || text_equal(hidden, ".") || text_equal(hidden, "..")) {
        errno = EINVAL;
        return false;
    }
    struct stat st;
    if (fstatat(place.folder_fd, hidden, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return mknodat(place.folder_fd, hidden, S_IFCHR, 0) == 0;
    return !S_ISDIR(st.st_mode) || mark_opaque(place.folder_fd, hidden);
}

static bool make_file(const struct unpacking *unpacking, struct place place, off_t size_bytes,
                      struct error *err)
{
    auto_close int fd =
        openat(place.folder_fd, place.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
    if (fd < 0 || ftruncate(fd, size_bytes) < 0)
        return error_errno(err, "create it");
    for (;;) {
        const void *bytes;
        size_t length;
        la_int64_t offset;
        int result = archive_read_data_block(unpacking->archive, &bytes, &length, &offset);
        if (result != ARCHIVE_OK)
            return result == ARCHIVE_EOF || fail_to_read(unpacking, err);
        if (lseek(fd, offset, SEEK_SET) < 0 || !fd_write_bulk(fd, bytes, length))
            return error_errno(err, "write it");
    }
}

static bool make_hard_link(int root_fd, struct place place, const char *name, struct error *err)
{
    auto_buffer struct buffer tidy = {0};
    if (!tidy_path(name, &tidy, err))
        return false;
    const char *target = buffer_text(&tidy);
    auto_close int from_fd = open_folder(root_fd, target, path_parent_length(target));
    if (from_fd < 0 || linkat(from_fd, path_name(target), place.folder_fd, place.name, 0) < 0)
        return error_errno(err, "link it to %s of the same layer", path_text(target).text);
    return true;
}

static bool set_attributes(struct place place, struct archive_entry *header)
{
    mode_t type = archive_entry_filetype(header);
    mode_t mode = archive_entry_perm(header) & (type == AE_IFDIR ? ALLPERMS : ACCESSPERMS);
    struct timespec modified = {archive_entry_mtime(header), archive_entry_mtime_nsec(header)};
    return fchownat(place.folder_fd, place.name, (uid_t)archive_entry_uid(header),
                    (gid_t)archive_entry_gid(header), AT_SYMLINK_NOFOLLOW) == 0 &&
           (type == AE_IFLNK || fchmodat(place.folder_fd, place.name, mode, 0) == 0) &&
           utimensat(place.folder_fd, place.name, (struct timespec[]){modified, modified},
                     AT_SYMLINK_NOFOLLOW) == 0;
}

static bool make_member(const struct unpacking *unpacking, struct place place,
                        struct archive_entry *header, struct error *err)
{
    mode_t type = archive_entry_filetype(header);
    if (text_starts_with(place.name, WHITEOUT_PREFIX))
        return make_whiteout(place) || error_errno(err, "make it a whiteout");
    if (type != AE_IFDIR && !tree_remove(place.folder_fd, place.name, err))
        return false;
    if (archive_entry_hardlink(header) != NULL)
        return make_hard_link(unpacking->root_fd, place, archive_entry_hardlink(header), err);

    bool is_made = true;
    if (type == AE_IFDIR)
        is_made = make_folder(place);
    else if (type == AE_IFLNK)
        is_made = symlinkat(archive_entry_symlink(header) ?: "", place.folder_fd, place.name) == 0;
    else if (type == AE_IFIFO)
        is_made = mkfifoat(place.folder_fd, place.name, 0) == 0;
    else if (type != AE_IFREG)
        return true;
    else if (!make_file(unpacking, place, archive_entry_size(header), err))
        return false;
    return (is_made && set_attributes(place, header)) || error_errno(err, "create it");
}

static bool unpack_member(const struct unpacking *unpacking, struct archive_entry *header,
                          struct error *err)
{
    auto_buffer struct buffer path = {0};
    if (!tidy_path(archive_entry_pathname(header), &path, err))
        return false;
    if (path.length == 0)
        return true;
    auto_close int folder_fd = open_parent(unpacking->root_fd, path.data);
    if (folder_fd < 0)
        return error_errno(err, "make the folder for %s", path_text(path.data).text);
    return make_member(unpacking, (struct place){folder_fd, path_name(path.data)}, header, err) ||
           error_wrap(err, "%s", path_text(path.data).text);
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    struct unpacking *unpacking = context;
    return layer_reader_next(unpacking->reader, bytes, &unpacking->input_error);
}

static bool unpack_members(struct unpacking *unpacking, struct error *err)
{
    archive_read_support_format_tar(unpacking->archive);
    archive_read_support_format_empty(unpacking->archive);
    if (archive_read_open(unpacking->archive, unpacking, NULL, on_read, NULL) != ARCHIVE_OK)
        return fail_to_read(unpacking, err);
    for (size_t count = 0; count <= BUILD_MAX_ENTRIES; count++) {
        struct archive_entry *header;
        int result = archive_read_next_header(unpacking->archive, &header);
        if (result == ARCHIVE_EOF)
            return true;
        /* A name that is not UTF-8 gets a warning, and is still there. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return fail_to_read(unpacking, err);
        if (!unpack_member(unpacking, header, err))
            return false;
    }
    return error_limit(err, "it has more than the limit of %d files and folders",
                       BUILD_MAX_ENTRIES);
}

bool layer_unpack(struct layer_reader *reader, int root_fd, struct error *err)
{
    /* libarchive converts names to the thread's locale, and drops those that it cannot. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);

    struct unpacking unpacking = {reader, archive_read_new(), root_fd};
    if (unpacking.archive == NULL)
        abort();
    bool is_unpacked = unpack_members(&unpacking, err);
    archive_read_free(unpacking.archive);

    uselocale(previous);
    if (utf8 != NULL)
        freelocale(utf8);
    return is_unpacked &&
           (fchmod(root_fd, IMPLIED_FOLDER_MODE) == 0 || error_errno(err, "open it to all"));
}

bool layer_is_opaque(const char *path)
{
    return getxattr(path, OPAQUE_ATTRIBUTE, NULL, 0) > 0;
}
