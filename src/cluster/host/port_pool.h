/* Hands out ports that nothing on the machine uses, for TCP or UDP, on IPv4 or IPv6.
 *
 * A game binds its port some time after it is handed out. So that no other cluster takes the port
 * meanwhile, a lease holds an abstract Unix socket named after it. Like ports, those names belong
 * to a network namespace, and the kernel frees them if the cluster dies.
 */
#pragma once

#include "base/list.h"
#include "model/port.h"

struct port_pool {
    uint16_t first;
    size_t count;
    struct list_node *slots; /* one for each port */
    size_t withheld_count;
    struct list unleased; /* the one that has rested longest comes first */
};

/* Zeroed holds nothing. */
struct port_lease {
    uint16_t numbers[PORTS_MAX];
    int claim_fds[PORTS_MAX];
    size_t count;
};

/* A pool must not move. */
void port_pool_init(struct port_pool *pool, uint16_t first, uint16_t last);
/* Never hands this port out. It need not be in the range. */
void port_pool_withhold(struct port_pool *pool, uint16_t number);
void port_pool_fini(struct port_pool *pool);

/* Leases `count` ports, or none. */
bool port_pool_lease(struct port_pool *pool, struct port_lease *lease, size_t count,
                     struct error *err);
/* Leases the ports that an adopted server has, which need not be in the pool's range. */
void port_pool_resume(struct port_pool *pool, struct port_lease *lease, struct ports ports);
void port_pool_release(struct port_pool *pool, struct port_lease *lease);
