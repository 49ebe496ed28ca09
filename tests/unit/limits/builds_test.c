/* The limits of docs/builds.md, and of a save's folder. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "files/archive_reader.h"
#include "files/archive_scan.h"
#include "files/ignore.h"
#include "files/links.h"
#include "files/record.h"
#include "files/save_archive.h"
#include "unit/files/fixture.h"
#include "unit/limits/bound.h"

static char *repeated(const char *item, size_t count)
{
    struct buffer text = {0};
    append_repeated(&text, item, count);
    return buffer_take(&text);
}

/* Its names have 200 bytes, but for the last. */
static char *path_of_bytes(size_t length)
{
    char *path = repeated("x", length);
    for (size_t at = 200; at + 1 < length; at += 201)
        path[at] = '/';
    return path;
}

static char *path_of_levels(size_t depth)
{
    char *path = repeated("x/", depth);
    path[2 * depth - 1] = '\0';
    return path;
}

static char *name_of_bytes(size_t length)
{
    return repeated("x", length);
}

static const struct path_limit {
    char *(*make)(size_t size);
    size_t most;
    const char *refusal;
} path_limits[] = {
    {path_of_bytes, 4095, "4095 bytes"},
    {path_of_levels, 128, "128"},
    {name_of_bytes, 255, "255 bytes"},
};

static bool drop_chunk(const struct hash *hash, const char *bytes, size_t length, void *context,
                       struct error *err)
{
    return true;
}

static bool scan_tar(const struct item *items, struct error *err)
{
    auto_buffer struct buffer tar = {0};
    write_archive(&tar, "pax", NULL, NULL, items);
    put_bytes("archive", &tar, 0600);
    auto_close int fd = open("archive", O_RDONLY | O_CLOEXEC);
    atomic_bool cancelled = false;
    struct archive_contents contents = {0};
    bool is_accepted =
        archive_scan(&contents, fd, &(struct archive_sink){drop_chunk, NULL, &cancelled}, err);
    archive_contents_fini(&contents);
    return is_accepted;
}

static bool scan_path(size_t size, const void *context, struct error *err)
{
    auto_free char *path = ((const struct path_limit *)context)->make(size);
    return scan_tar((const struct item[]){{"lodge.yaml", "app: a"}, {path, ""}, {0}}, err);
}

static void a_builds_paths_hold_up_to_their_limits(void **state)
{
    for (size_t i = 0; i < ARRAY_LENGTH(path_limits); i++)
        assert_bound(scan_path, &path_limits[i], path_limits[i].most, path_limits[i].refusal);
}

static bool scan_link(size_t length, const void *context, struct error *err)
{
    auto_free char *target = path_of_bytes(length);
    return scan_tar(
        (const struct item[]){{"lodge.yaml", "app: a"}, {"link", target, S_IFLNK | 0777}, {0}},
        err);
}

static bool scan_comment(size_t length, const void *file_name, struct error *err)
{
    auto_free char *text = repeated("#", length);
    bool is_manifest = text_equal(file_name, "lodge.yaml");
    return scan_tar((const struct item[]){{file_name, text},
                                          {is_manifest ? NULL : "lodge.yaml", "app: a"},
                                          {0}},
                    err);
}

static void an_archives_links_and_settings_hold_up_to_their_limits(void **state)
{
    assert_bound(scan_link, NULL, 4095, "4095 bytes");
    assert_bound(scan_comment, "lodge.yaml", 256 * KIB, "limit of 256 KiB");
    assert_bound(scan_comment, ".lodgeignore", MIB, "limit of 1 MiB");
}

static bool add_rules(size_t count, const void *context, struct error *err)
{
    auto_free char *rules = repeated("@\n", count - 1);
    struct ignore ignore;
    ignore_init(&ignore);
    bool is_accepted = ignore_add(&ignore, "", rules, strlen(rules), err) &&
                       ignore_add(&ignore, "maps", "last", strlen("last"), err);
    ignore_fini(&ignore);
    return is_accepted;
}

static void only_the_builds_own_rules_count_towards_their_limit(void **state)
{
    assert_bound(add_rules, NULL, 10000, "limit of 10000 rules");
}

static bool add_bytes(size_t size_bytes, const void *context, struct error *err)
{
    struct index index = {0};
    struct entry first = {"a", .kind = ENTRY_FILE, .size_bytes = size_bytes - 1};
    struct entry second = {"b", .kind = ENTRY_FILE, .size_bytes = 1};
    bool is_accepted = index_add(&index, &first, err) && index_add(&index, &second, err);
    index_fini(&index);
    return is_accepted;
}

/* Adds to one index, from where the last attempt left it. */
static bool add_entries(size_t count, const void *context, struct error *err)
{
    struct index *index = *(struct index *const *)context;
    while (index->entry_count < count) {
        if (!index_add(index, &(struct entry){"a", .kind = ENTRY_FOLDER}, err))
            return false;
    }
    return true;
}

static bool add_listing(size_t size_bytes, const void *context, struct error *err)
{
    /* As if earlier entries had left space for only a short name. */
    size_t earlier_bytes = 256 * MIB - 100;
    struct index index = {.encoded_bytes = earlier_bytes};
    auto_free char *name = name_of_bytes(size_bytes - earlier_bytes - 32);
    bool is_accepted = index_add(&index, &(struct entry){name, .kind = ENTRY_FOLDER}, err);
    index_fini(&index);
    return is_accepted;
}

static void an_index_holds_up_to_its_limits(void **state)
{
    assert_bound(add_bytes, NULL, 64 * GIB, "limit of 64 GiB");
    assert_bound(add_listing, NULL, 256 * MIB, "limit of 256 MiB");

    struct index index = {0};
    assert_bound(add_entries, &(struct index *){&index}, 1000000, "limit of 1000000");
    index_fini(&index);
}

static bool stop_at_large(struct archive_reader *reader, const struct member *member,
                          void *is_reached, struct error *err)
{
    *(bool *)is_reached = text_equal(member->entry.path, "large");
    return !*(bool *)is_reached || error_set(err, "its contents are only declared");
}

static bool reach_large(const struct buffer *archive, struct error *err)
{
    put_bytes("archive", archive, 0600);
    auto_close int fd = open("archive", O_RDONLY | O_CLOEXEC);
    bool is_reached = false;
    atomic_bool cancelled = false;
    archive_each_member(fd, &cancelled, stop_at_large, &is_reached, err);
    return is_reached;
}

static bool declare_in_tar(size_t total_bytes, const void *context, struct error *err)
{
    enum {
        BLOCK_BYTES = 512,
        SIZE_AT = 124,
        CHECKSUM_AT = 148,
        CHECKSUM_BYTES = 8
    };
    auto_buffer struct buffer tar = {0};
    write_archive(&tar, "gnutar", NULL, NULL,
                  (const struct item[]){{"small", "x"}, {"large", ""}, {0}});
    char *header = tar.data + (size_t)2 * BLOCK_BYTES;
    uint32_t binary_size[] = {htobe32(1U << 31), htobe32((uint32_t)((total_bytes - 1) >> 32)),
                              htobe32((uint32_t)(total_bytes - 1))};
    memcpy(header + SIZE_AT, binary_size, sizeof(binary_size));
    memset(header + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
    unsigned sum = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        sum += (unsigned char)header[i];
    snprintf(header + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
    return reach_large(&tar, err);
}

static bool declare_in_zip(size_t size_bytes, const void *method, struct error *err)
{
    auto_buffer struct buffer zip = {0};
    write_archive(&zip, "zip", NULL, NULL, (const struct item[]){{"large", "x"}, {0}});
    char *listed = memmem(zip.data, zip.length, "PK\1\2", 4);
    zip.data[8] = listed[10] = *(const char *)method;
    uint32_t size = htole32((uint32_t)size_bytes);
    memcpy(zip.data + 22, &size, sizeof(size));
    memcpy(listed + 24, &size, sizeof(size));
    return reach_large(&zip, err);
}

static void what_an_archive_unpacks_to_holds_up_to_its_limits(void **state)
{
    static const char lzma = 14;
    static const char xz = 95;
    assert_bound(declare_in_tar, NULL, 64 * GIB, "unpacks to more than the limit of 64 GiB");
    assert_bound(declare_in_zip, &lzma, 256 * MIB, "limit of 256 MiB");
    assert_bound(declare_in_zip, &xz, 256 * MIB, "limit of 256 MiB");
}

/* The empty name between two slashes counts too, and is the quickest to follow. */
static bool follow_names(size_t count, const void *context, struct error *err)
{
    enum {
        NAMES_PER_LINK = 4000
    };
    auto_free char *target = repeated("/", NAMES_PER_LINK);
    target[0] = '.';
    struct index index = {0};
    for (size_t left = count; left > 0; left -= strlen(target)) {
        target[MIN(left, NAMES_PER_LINK)] = '\0';
        assert_true(
            index_add(&index, &(struct entry){"a", .kind = ENTRY_LINK, .target = target}, err));
    }
    bool is_accepted = links_check(&index, err);
    index_fini(&index);
    return is_accepted;
}

static void links_lead_through_up_to_twenty_million_names(void **state)
{
    assert_bound(follow_names, NULL, 20000000, "limit of 20000000 names");
}

static bool drop_record(const struct record *record, void *context, struct error *err)
{
    return true;
}

static bool send_chunk(size_t size_bytes, const void *context, struct error *err)
{
    auto_free char *contents = memory_new(size_bytes);
    struct hash hash = hash_of(contents, size_bytes);
    struct record_codec codec = {0};
    auto_buffer struct buffer wire = {0};
    record_append(&codec, &wire, &hash, contents, size_bytes);
    bool is_accepted = record_drain(&codec, &wire, drop_record, NULL, err);
    record_codec_fini(&codec);
    return is_accepted;
}

static void a_chunk_holds_up_to_its_limit(void **state)
{
    assert_bound(send_chunk, NULL, 512 * KIB, "limit of 512 KiB");
}

/* What can be packed must come back. */
static bool pack_save(size_t size, const void *context, struct error *err)
{
    auto_free char *path = ((const struct path_limit *)context)->make(size);
    char folder[] = "world-XXXXXX";
    char copy[] = "copy-XXXXXX";
    auto_close int folder_fd = open(mkdtemp(folder), O_DIRECTORY | O_CLOEXEC);
    auto_close int copy_fd = open(mkdtemp(copy), O_DIRECTORY | O_CLOEXEC);
    auto_close int archive_fd = open("save", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    auto_close int fd = dup(folder_fd);
    char *rest = path;
    for (const char *name; (name = strsep(&rest, "/")) != NULL;) {
        auto_close int parent_fd = fd;
        assert_int_equal(mkdirat(parent_fd, name, 0700), 0);
        fd = openat(parent_fd, name, O_DIRECTORY | O_CLOEXEC);
    }

    if (!save_archive_pack(&(struct save_packing){0}, archive_fd, folder_fd, GIB, NULL, err))
        return false;
    if (!save_archive_unpack(archive_fd, copy_fd, GIB, NULL, err))
        fail_msg("%zu was packed, and is then refused: %s", size, err->message);
    return true;
}

static void a_saves_paths_hold_up_to_their_limits(void **state)
{
    /* The file system itself refuses a longer name, so the last limit is left out. */
    for (size_t i = 0; i < 2; i++)
        assert_bound(pack_save, &path_limits[i], path_limits[i].most, path_limits[i].refusal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_builds_paths_hold_up_to_their_limits),
        scratch_test(an_archives_links_and_settings_hold_up_to_their_limits),
        cmocka_unit_test(only_the_builds_own_rules_count_towards_their_limit),
        cmocka_unit_test(an_index_holds_up_to_its_limits),
        scratch_test(what_an_archive_unpacks_to_holds_up_to_its_limits),
        cmocka_unit_test(links_lead_through_up_to_twenty_million_names),
        cmocka_unit_test(a_chunk_holds_up_to_its_limit),
        scratch_test(a_saves_paths_hold_up_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
