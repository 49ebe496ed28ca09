#include "matcher/api/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "net/url.h"

/* Spells it as a peer's address is spelled, without the port that some proxies add. NULL if it is
 * no address. */
static const char *read_hop(struct arena *arena, const char *hop)
{
    struct endpoint endpoint;
    struct error ignored;
    if (endpoint_from_url(&endpoint, hop, &ignored))
        hop = endpoint.host;

    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    if (inet_pton(AF_INET, hop, &address) == 1)
        return arena_string(arena, hop);
    if (inet_pton(AF_INET6, hop, &address) != 1)
        return NULL;
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return arena_string(arena, inet_ntop(AF_INET, &address.s6_addr32[3], text, sizeof(text)));
    return arena_string(arena, inet_ntop(AF_INET6, &address, text, sizeof(text)));
}

/* Cuts the last item off a list. NULL once there is none. */
static const char *take_last_hop(struct buffer *hops)
{
    static const char separators[] = ", \t";
    while (hops->length > 0 && strchr(separators, hops->data[hops->length - 1]) != NULL)
        hops->data[--hops->length] = '\0';
    size_t end = hops->length;
    while (hops->length > 0 && strchr(separators, hops->data[hops->length - 1]) == NULL)
        hops->length--;
    return end == 0 ? NULL : hops->data + hops->length;
}

/* Each proxy appends the address that called it. What lies to the left of the first stranger is
 * that stranger's own word, and worth nothing. */
const char *call_address(struct call *call)
{
    const struct subnets *proxies = &call->api->parts.trusted_proxies;
    const char *address = http_peer_address(call->request);
    if (!subnets_contain(proxies, address))
        return address;

    auto_buffer struct buffer hops = {0};
    http_header_join(&hops, call->request, "X-Forwarded-For");
    do {
        const char *hop = take_last_hop(&hops);
        const char *caller = hop == NULL ? NULL : read_hop(&call->arena, hop);
        if (caller == NULL)
            break;
        address = caller;
    } while (subnets_contain(proxies, address));
    return address;
}
