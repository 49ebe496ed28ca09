/* The limits on an image, and on what a keeper finds in a game's folders. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "files/oci/layer_reader.h"
#include "keeper/container/account.h"
#include "keeper/limits/footprint.h"
#include "matcher/images/exposed_ports.h"
#include "unit/files/fixture.h"
#include "unit/limits/bound.h"

enum part {
    CONFIG,
    MANIFEST,
    INDEX,
};

static struct digest put_blob(const struct buffer *contents)
{
    struct digest digest = digest_of(contents->data, contents->length);
    unlink(digest_path(&digest).text);
    put_bytes(digest_path(&digest).text, contents, 0644);
    return digest;
}

/* Pads that part with spaces. */
static bool read_image(size_t size_bytes, const void *large_part, struct error *err)
{
    auto_buffer struct buffer text = {0};
    buffer_append_text(&text, "{\"os\": \"linux\", \"architecture\": \"amd64\"}");
    for (enum part part = CONFIG; part <= INDEX; part++) {
        if (part != CONFIG) {
            auto_free char *entry =
                string_format("{\"mediaType\": \"" MEDIA_TYPE_MANIFEST "\", \"digest\": \"%s\"}",
                              put_blob(&text).text);
            buffer_truncate(&text, 0);
            if (part == MANIFEST)
                buffer_format(&text, "{\"config\": %s, \"layers\": [%s]}", entry, entry);
            else
                buffer_format(&text, "{\"manifests\": [%s]}", entry);
        }
        if (part == *(const enum part *)large_part)
            buffer_format(&text, "%*s", (int)(size_bytes - text.length), "");
    }
    put_bytes(LAYOUT_INDEX, &text, 0644);
    put_text(LAYOUT_MARKER, "{}", 0644);
    auto_image struct image image = {0};
    return image_read(&image, ".", err);
}

static void an_images_json_holds_up_to_its_limit(void **state)
{
    for (enum part part = CONFIG; part <= INDEX; part++)
        assert_bound(read_image, &part, 4 * MIB, "4 MiB");
}

static bool read_layer(size_t size_bytes, const void *context, struct error *err)
{
    auto_buffer struct buffer tar = {0};
    write_archive(&tar, "pax", NULL, NULL, (const struct item[]){{"game", "x"}, {0}});
    size_t tail_bytes = tar.length;
    auto_close int layout_fd = open(".", O_DIRECTORY | O_CLOEXEC);
    atomic_bool cancelled = false;
    auto_layer_reader struct layer_reader reader;
    assert_true(layer_reader_init(&reader, layout_fd,
                                  &(struct image_blob){.digest = put_blob(&tar)}, &cancelled, err));

    /* As if all the rest had been read. */
    reader.tar_bytes = size_bytes - tail_bytes;
    return layer_reader_next(&reader, &(const void *){0}, err) == (ssize_t)tail_bytes;
}

static void a_layer_unpacks_to_up_to_64_gibibytes(void **state)
{
    assert_bound(read_layer, NULL, 64 * GIB, "limit of 64 GiB");
}

static size_t count_groups_kept(size_t count)
{
    auto_buffer struct buffer groups = {0};
    append_repeated(&groups, "group@:x:1@:game\n", count);
    put_bytes("etc/group", &groups, 0644);
    put_text("etc/passwd", "game:x:5:5::/:/bin/sh\n", 0644);
    auto_arena struct arena arena = {0};
    struct account account;
    struct error err;
    assert_succeeds(account_find(&account, &arena, ".", "game", 65535, &err));
    return account.group_count;
}

static void an_images_user_keeps_64_further_groups(void **state)
{
    assert_int_equal(count_groups_kept(64), 64);
    assert_int_equal(count_groups_kept(65), 64);
}

static bool is_too_deep(size_t depth)
{
    auto_buffer struct buffer path = {0};
    buffer_append_text(&path, "home");
    assert_true(mkdir(path.data, 0700) == 0 || errno == EEXIST);
    for (size_t i = 0; i < depth; i++) {
        buffer_append_text(&path, "/a");
        assert_true(mkdir(path.data, 0700) == 0 || errno == EEXIST);
    }
    auto_close int fd = open(".", O_DIRECTORY | O_CLOEXEC);
    struct place place = {.kind = PLACE_IN_FOLDER};
    return footprint_measure(&(struct start_file){0}, &place, fd).is_countless;
}

static void a_game_may_nest_folders_256_deep(void **state)
{
    assert_false(is_too_deep(256));
    assert_true(is_too_deep(257));
}

static bool expose_ports(size_t count, const void *context, struct error *err)
{
    static const char text[] = "{app: game, image: game.tar}";
    auto_free struct image_port *ports = memory_new(count * sizeof(*ports));
    for (size_t i = 0; i < count; i++)
        ports[i] = (struct image_port){(uint16_t)(7000 + i), PROTOCOL_UDP};
    struct manifest *manifest = manifest_parse("", text, strlen(text), err);
    assert_non_null(manifest);
    bool is_applied = exposed_ports_apply(
        &manifest, "", &(struct image){.ports = ports, .port_count = count}, NULL, err);
    if (is_applied)
        assert_int_equal(manifest->profiles[0].launch.ports.count, count);
    manifest_free(manifest);
    return is_applied;
}

static void an_image_exposes_up_to_16_ports(void **state)
{
    assert_bound(expose_ports, NULL, 16, "the limit is 16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(an_images_json_holds_up_to_its_limit),
        scratch_test(a_layer_unpacks_to_up_to_64_gibibytes),
        scratch_test(an_images_user_keeps_64_further_groups),
        scratch_test(a_game_may_nest_folders_256_deep),
        cmocka_unit_test(an_image_exposes_up_to_16_ports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
