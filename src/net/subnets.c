#include "net/subnets.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>

#include "base/units.h"

enum {
    IPV4_BITS = 32,
    IPV6_BITS = 128,
};

/* Returns how many bits an address of its family has, or 0 if it is none. */
static unsigned read_address(struct in6_addr *address, const char *text)
{
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (inet_pton(AF_INET, text, &address->s6_addr32[3]) == 1)
        return IPV4_BITS;
    return inet_pton(AF_INET6, text, address) == 1 ? IPV6_BITS : 0;
}

static bool read_subnet(struct subnet *subnet, char *text, struct error *err)
{
    const char *address = strsep(&text, "/");
    unsigned family_bits = read_address(&subnet->address, address);
    if (family_bits == 0)
        return error_set(err, "`%s` is not an IP address; write one like 10.0.0.5 or 10.0.0.0/8",
                         address);

    uint64_t bits = family_bits;
    if (text != NULL && !number_parse(text, family_bits, &bits))
        return error_set(err, "in `%s/%s`, the bits must be a number up to %u", address, text,
                         family_bits);
    subnet->prefix_bits = IPV6_BITS - family_bits + (unsigned)bits;
    return true;
}

bool subnets_parse(struct subnets *subnets, const char *text, struct error *err)
{
    auto_free char *copy = string_copy(text);
    char *rest = copy;
    subnets->count = 0;
    for (char *item; (item = strtok_r(rest, ", \t\r\n", &rest)) != NULL;) {
        if (subnets->count == MAX_SUBNETS)
            return error_set(err, "there are more than the limit of %d addresses", MAX_SUBNETS);
        if (!read_subnet(&subnets->items[subnets->count++], item, err))
            return false;
    }
    return subnets->count > 0 || error_set(err, "no address is given");
}

static bool subnet_contains(const struct subnet *subnet, const struct in6_addr *address)
{
    size_t whole_bytes = subnet->prefix_bits / CHAR_BIT;
    unsigned odd_bits = subnet->prefix_bits % CHAR_BIT;
    if (memcmp(&subnet->address, address, whole_bytes) != 0)
        return false;
    return odd_bits == 0 ||
           (subnet->address.s6_addr[whole_bytes] ^ address->s6_addr[whole_bytes]) >>
                   (CHAR_BIT - odd_bits) ==
               0;
}

bool subnets_contain(const struct subnets *subnets, const char *address)
{
    struct in6_addr parsed;
    if (subnets->count == 0 || read_address(&parsed, address) == 0)
        return false;
    for (size_t i = 0; i < subnets->count; i++) {
        if (subnet_contains(&subnets->items[i], &parsed))
            return true;
    }
    return false;
}
