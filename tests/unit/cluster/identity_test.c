/* How a cluster names itself and its machine. */
#include <sys/socket.h>

#include "cluster/data_folder.h"
#include "cluster/public_host.h"
#include "unit/model/folder/fixtures.h"

static void any_host_name_gives_a_valid_cluster_name(void **state)
{
    const struct id instance = {"abcdefghijklmnop"};
    const char *cases[][2] = {
        {"Game-01.example.com", "game-01-abcde"},
        {"Zoë's laptop!", "zo-s-laptop-abcde"},
        {"日本", "cluster-abcde"},
        {"", "cluster-abcde"},
    };
    char name[NAME_BYTES];
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        cluster_name_make(name, cases[i][0], &instance);
        assert_string_equal(name, cases[i][1]);
    }
    cluster_name_make(name, SAMPLE_BUILD, &instance);
    assert_string_equal(name + NAME_MAX_LENGTH - strlen("-abcde"), "-abcde");
}

static void data_folder_is_one_clusters_and_remembers_it(void **state)
{
    const char *path = ((struct folder *)*state)->path;
    struct data_folder first;
    struct data_folder second;
    struct id store = id_random();
    struct error err;
    assert_true(data_folder_init(&first, path, &err));
    assert_true(data_folder_remember_store(&first, &store, &err));
    assert_false(data_folder_init(&second, path, &err));
    assert_contains(err.message, "in use by another cluster");
    data_folder_fini(&second);
    data_folder_fini(&first);

    assert_true(data_folder_init(&second, path, &err));
    assert_string_equal(second.default_name, first.default_name);
    assert_string_equal(second.instance.text, first.instance.text);
    assert_string_equal(second.store.text, store.text);
    data_folder_fini(&second);
}

static void damaged_identity_is_not_replaced(void **state)
{
    const struct folder *folder = *state;
    put_file(folder->fd, "cluster.json", "{}");
    struct data_folder data;
    struct error err;
    assert_false(data_folder_init(&data, folder->path, &err));
    assert_contains(err.message, "cluster.json is damaged");
    data_folder_fini(&data);
}

static void public_host_is_a_bare_name_or_address(void **state)
{
    char host[HOST_BYTES];
    struct error err;
    assert_true(public_host_parse(host, "[2001:db8::1]", &err));
    assert_string_equal(host, "2001:db8::1");
    assert_int_equal(public_host_family(host), AF_INET6);
    assert_true(public_host_parse(host, "eu1.example.com", &err));
    assert_int_equal(public_host_family(host), AF_INET);

    const char *mistakes[] = {"", "[", "[]", "http://example.com", "example.com:7400", "a b"};
    for (size_t i = 0; i < ARRAY_LENGTH(mistakes); i++)
        assert_false(public_host_parse(host, mistakes[i], &err));
}

static void matcher_on_loopback_gives_the_loopback_address(void **state)
{
    const struct endpoint matchers[] = {{"localhost", 1}, {"::1", 1}, {"127.0.1.1", 1}, {"", 1}};
    for (size_t i = 0; i < ARRAY_LENGTH(matchers); i++) {
        char host[HOST_BYTES];
        struct error err;
        assert_true(public_host_toward(host, &matchers[i], &err));
        assert_string_equal(host, "127.0.0.1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_host_name_gives_a_valid_cluster_name),
        folder_test(data_folder_is_one_clusters_and_remembers_it),
        folder_test(damaged_identity_is_not_replaced),
        cmocka_unit_test(public_host_is_a_bare_name_or_address),
        cmocka_unit_test(matcher_on_loopback_gives_the_loopback_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
