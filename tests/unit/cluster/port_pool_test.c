#include "cluster/host/port_pool.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/id.h"
#include "unit/test.h"

enum {
    /* Below the end-to-end tests' ports, Lodge's default ones and the kernel's. */
    LOWEST_PORT = 7500,
    PORT_SPAN = 2000,
    POOL_PORTS = 4,
};

/* A pool whose ports are all free. */
static int set_up(void **state)
{
    struct port_pool *pool = memory_new(sizeof(*pool));
    *state = pool;
    for (;;) {
        uint16_t first = 0;
        random_fill(&first, sizeof(first));
        first = (uint16_t)(LOWEST_PORT + first % PORT_SPAN);
        port_pool_init(pool, first, (uint16_t)(first + POOL_PORTS - 1));

        struct port_lease all = {0};
        struct error err;
        if (port_pool_lease(pool, &all, POOL_PORTS, &err)) {
            port_pool_release(pool, &all);
            return 0;
        }
        port_pool_fini(pool);
    }
}

static int tear_down(void **state)
{
    port_pool_fini(*state);
    free(*state);
    return 0;
}

/* Returns the port's place in the pool's range. */
static int lease_one(struct port_pool *pool, struct port_lease *lease)
{
    struct error err;
    assert_true(port_pool_lease(pool, lease, 1, &err));
    return lease->numbers[0] - pool->first;
}

static struct sockaddr_in loopback(int number)
{
    return (struct sockaddr_in){AF_INET, htons((uint16_t)number), {htonl(INADDR_LOOPBACK)}};
}

static int hold_ipv4(int type, int number)
{
    struct sockaddr_in address = loopback(number);
    int fd = socket(AF_INET, type, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
    assert_true(type != SOCK_STREAM || listen(fd, 1) == 0);
    return fd;
}

static void ports_are_reused_oldest_first(void **state)
{
    struct port_pool *pool = *state;
    struct port_lease leases[POOL_PORTS] = {0};
    for (int i = 0; i < 3; i++)
        assert_int_equal(lease_one(pool, &leases[i]), i);
    port_pool_release(pool, &leases[2]);
    port_pool_release(pool, &leases[0]);

    assert_int_equal(lease_one(pool, &leases[3]), 3);
    assert_int_equal(lease_one(pool, &leases[2]), 2);
    assert_int_equal(lease_one(pool, &leases[0]), 0);
    for (int i = 0; i < POOL_PORTS; i++)
        port_pool_release(pool, &leases[i]);
}

static void port_in_use_for_either_protocol_is_passed_over(void **state)
{
    struct port_pool *pool = *state;
    int udp = hold_ipv4(SOCK_DGRAM, pool->first);
    int tcp = hold_ipv4(SOCK_STREAM, pool->first + 1);
    struct port_lease lease = {0};
    struct error err;
    assert_false(port_pool_lease(pool, &lease, 3, &err));
    assert_contains(err.message, "has 2 free ports in --ports");

    assert_true(port_pool_lease(pool, &lease, 2, &err));
    assert_true(MIN(lease.numbers[0], lease.numbers[1]) == pool->first + 2);
    port_pool_release(pool, &lease);
    close(udp);
    close(tcp);
}

static void port_in_use_only_on_ipv6_is_passed_over(void **state)
{
    struct port_pool *pool = *state;
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(pool->first)};
    auto_close int fd = socket(AF_INET6, SOCK_DGRAM, 0);
    if (fd < 0 && getenv("CI") == NULL) {
        print_message("this kernel has no IPv6\n");
        skip();
    }
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
    assert_int_equal(bind(fd, (struct sockaddr *)&any, sizeof(any)), 0);

    struct port_lease lease = {0};
    assert_int_equal(lease_one(pool, &lease), 1);
    port_pool_release(pool, &lease);
}

static void port_with_lingering_connections_is_the_last_resort(void **state)
{
    struct port_pool *pool = *state;
    struct sockaddr_in address = loopback(pool->first);
    int listener = hold_ipv4(SOCK_STREAM, pool->first);
    int player = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(player, (struct sockaddr *)&address, sizeof(address)), 0);
    close(accept(listener, NULL, NULL));
    close(listener);
    close(player);

    struct port_lease lease = {0};
    struct error err;
    assert_true(port_pool_lease(pool, &lease, POOL_PORTS, &err));
    assert_int_equal(lease.numbers[POOL_PORTS - 1], pool->first);
    port_pool_release(pool, &lease);
}

static void two_pools_never_lease_one_port_though_nothing_has_bound_it(void **state)
{
    struct port_pool *pool = *state;
    struct port_pool other;
    port_pool_init(&other, pool->first, pool->first);
    struct port_lease ours = {0};
    struct port_lease theirs = {0};
    struct error err;
    assert_int_equal(lease_one(pool, &ours), 0);
    assert_false(port_pool_lease(&other, &theirs, 1, &err));

    port_pool_release(pool, &ours);
    assert_int_equal(lease_one(&other, &theirs), 0);
    port_pool_release(&other, &theirs);
    port_pool_fini(&other);
}

static void adopted_ports_are_held_even_outside_the_range(void **state)
{
    struct port_pool *pool = *state;
    struct port ports[] = {{.number = pool->first}, {.number = (uint16_t)(pool->first - 1)}};
    struct port_lease adopted = {0};
    struct port_lease fresh = {0};
    port_pool_resume(pool, &adopted, (struct ports){ports, ARRAY_LENGTH(ports)});
    assert_int_equal(adopted.count, 2);
    assert_int_equal(lease_one(pool, &fresh), 1);

    port_pool_release(pool, &adopted);
    port_pool_release(pool, &fresh);
    assert_int_equal(pool->unleased.count, POOL_PORTS);
}

#define pool_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        pool_test(ports_are_reused_oldest_first),
        pool_test(port_in_use_for_either_protocol_is_passed_over),
        pool_test(port_in_use_only_on_ipv6_is_passed_over),
        pool_test(port_with_lingering_connections_is_the_last_resort),
        pool_test(two_pools_never_lease_one_port_though_nothing_has_bound_it),
        pool_test(adopted_ports_are_held_even_outside_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
