/* The matcher's and the cluster's folders are small tmpfs mounts, seen by this process alone. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "client/build_call.h"
#include "client/build_fetch.h"
#include "client/build_upload.h"
#include "unit/files/fixture.h"
#include "unit/files/transfer_server.h"

static bool write_setting(const char *path, const char *text)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

static bool enter_mount_namespace(void)
{
    auto_free char *user = string_format("0 %u 1", getuid());
    auto_free char *group = string_format("0 %u 1", getgid());
    if (getuid() == 0)
        return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/uid_map", user) &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/gid_map", group);
}

static void mount_small_disk(const char *path)
{
    assert_int_equal(mkdir(path, 0700), 0);
    assert_int_equal(mount("tmpfs", path, "tmpfs", 0, "size=1m"), 0);
}

static void enlarge_disk(const char *path)
{
    assert_int_equal(mount(NULL, path, NULL, MS_REMOUNT, "size=32m"), 0);
}

static void a_full_disk_is_reported_and_loses_nothing(void **state)
{
    if (!enter_mount_namespace()) {
        print_message("needs a mount namespace: %s\n", strerror(errno));
        assert_false(text_equal(getenv("CI"), "true"));
        skip();
    }
    assert_int_equal(scratch_enter(state), 0);
    mount_small_disk("blobs");
    mount_small_disk("cache");
    struct transfer_server *server = transfer_server_new();

    struct error err;
    struct upload_result small;
    put_text("game/lodge.yaml", "app: a", 0644);
    assert_succeeds(build_upload(server->client, "game", NULL, &small, &err));

    struct upload_result large;
    auto_buffer struct buffer pak = {0};
    append_noise(&pak, 12 * MIB, 1);
    put_bytes("game/pak", &pak, 0644);
    assert_false(build_upload(server->client, "game", NULL, &large, &err));
    assert_contains(err.message, "disk is full");

    struct client_request request = build_request("POST", "/archive", &pak);
    auto_reply struct client_reply reply = {0};
    assert_false(client_call(server->client, &request, &reply, &err));
    assert_int_equal(reply.status, 503);
    assert_contains(reply.body.data, "\"disk_full\"");

    /* What failed has given its room back. */
    assert_succeeds(blobs_put(server->blobs, "logs/a", pak.data, MIB / 2, &err));
    assert_succeeds(build_fetch(server->client, "cache", small.build, &err));

    enlarge_disk("blobs");
    assert_succeeds(build_upload(server->client, "game", NULL, &large, &err));
    assert_false(build_fetch(server->client, "cache", large.build, &err));
    assert_true(error_is_disk_full(&err));
    enlarge_disk("cache");
    assert_succeeds(build_fetch(server->client, "cache", large.build, &err));
    auto_free char *path = string_format("cache/%s/pak", large.build);
    assert_file_holds(path, pak.data, pak.length);

    transfer_server_free(server);
    assert_int_equal(umount("blobs") | umount("cache"), 0);
    assert_int_equal(scratch_leave(state), 0);
}

int main(void)
{
    client_global_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_is_reported_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
