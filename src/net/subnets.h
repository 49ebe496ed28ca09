/* A set of IP addresses, written as ADDR[/BITS],... */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum {
    MAX_SUBNETS = 256,
};

struct subnet {
    struct in6_addr address; /* IPv4 is mapped into IPv6 */
    unsigned prefix_bits;
};

/* Zeroed is empty. */
struct subnets {
    struct subnet items[MAX_SUBNETS];
    size_t count;
};

/* "10.0.0.0/8, 192.0.2.1, 2001:db8::/32" */
bool subnets_parse(struct subnets *subnets, const char *text, struct error *err);
/* False for anything but an IP address. */
bool subnets_contain(const struct subnets *subnets, const char *address);
