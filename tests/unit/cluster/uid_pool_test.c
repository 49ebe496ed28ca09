#include "cluster/host/uid_pool.h"

#include <unistd.h>

#include "unit/model/folder/fixtures.h"

enum {
    UNUSED_UID = 2140000000,
};

static struct uid_pool open_pool(const struct folder *folder, uint32_t count)
{
    auto_free char *path = string_format("%s/uids", folder->path);
    struct uid_pool pool;
    struct error err;
    assert_true(uid_pool_init(&pool, (struct uid_range){UNUSED_UID, count}, path, &err));
    return pool;
}

static void range_is_what_both_maps_allow(void **state)
{
    const char *whole = "         0          0 4294967295\n";
    const char *rootless = "0 1000 1\n1 100000 65536\n";
    assert_true(uid_range_in_maps(whole, whole).first > 1000000000);
    assert_int_equal(uid_range_in_maps(rootless, rootless).first, 40000);
    assert_int_equal(uid_range_in_maps(whole, "0 100000 40010\n").count, 10);
    assert_int_equal(uid_range_in_maps("0 1000 1\n", whole).count, 0);
    assert_int_equal(uid_range_in_maps("", "").count, 0);
}

static void clusters_that_share_claims_never_share_a_uid(void **state)
{
    const struct folder *folder = *state;
    struct uid_pool pools[] = {open_pool(folder, 2), open_pool(folder, 2)};
    uid_t uids[3];
    struct error err;
    assert_true(uid_pool_claim(&pools[0], folder->path, &uids[0], &err));
    assert_true(uid_pool_claim(&pools[1], folder->path, &uids[1], &err));
    assert_int_not_equal(uids[0], uids[1]);
    assert_false(uid_pool_claim(&pools[1], folder->path, &uids[2], &err));
    assert_contains(err.message, "all 2 user ids");

    uid_pool_release(&pools[0], uids[0]);
    assert_true(uid_pool_claim(&pools[1], folder->path, &uids[2], &err));
    assert_int_equal(uids[2], uids[0]);
    uid_pool_fini(&pools[0]);
    uid_pool_fini(&pools[1]);
}

static void claim_outlasts_its_cluster_but_not_its_folder(void **state)
{
    const struct folder *folder = *state;
    auto_free char *owner = string_format("%s/server", folder->path);
    put_file(folder->fd, "server", "");
    struct uid_pool pool = open_pool(folder, 1);
    uid_t uid = 0;
    struct error err;
    assert_true(uid_pool_claim(&pool, owner, &uid, &err));
    uid_pool_fini(&pool);

    pool = open_pool(folder, 1);
    assert_false(uid_pool_resume(&pool, folder->path, uid));
    assert_true(uid_pool_resume(&pool, owner, uid));
    uid_pool_fini(&pool);

    assert_int_equal(unlink(owner), 0);
    pool = open_pool(folder, 1);
    assert_true(uid_pool_claim(&pool, folder->path, &uid, &err));
    uid_pool_fini(&pool);
}

static void claim_outlasts_its_folder_while_a_process_has_the_uid(void **state)
{
    const struct folder *folder = *state;
    struct uid_pool pool = open_pool(folder, 1);
    auto_free char *name = string_format("%u", getuid());
    assert_int_equal(symlinkat("/no/such/server", pool.claims_fd, name), 0);
    uid_pool_fini(&pool);

    pool = open_pool(folder, 1);
    assert_int_equal(unlinkat(pool.claims_fd, name, 0), 0);
    uid_pool_fini(&pool);
}

static void without_a_range_every_server_gets_zero(void **state)
{
    struct uid_pool pool = open_pool(*state, 0);
    uid_t uid = 1;
    struct error err;
    assert_true(uid_pool_claim(&pool, "/server", &uid, &err));
    assert_int_equal(uid, 0);
    uid_pool_fini(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(range_is_what_both_maps_allow),
        folder_test(clusters_that_share_claims_never_share_a_uid),
        folder_test(claim_outlasts_its_cluster_but_not_its_folder),
        folder_test(claim_outlasts_its_folder_while_a_process_has_the_uid),
        folder_test(without_a_range_every_server_gets_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
