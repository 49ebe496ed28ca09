#include "cli/addresses.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/terminal.h"
#include "model/token_pin.h"
#include "net/tls/tls_client.h"

enum {
    ROUTES_MAX_BYTES = 4 * MIB,
};

bool address_is_every(const struct endpoint *listen)
{
    return *listen->host == '\0' || text_equal(listen->host, "0.0.0.0") ||
           text_equal(listen->host, "::");
}

const char *address_local_url(struct arena *arena, const struct endpoint *listen, uint16_t port)
{
    const char *host = listen->host;
    if (address_is_every(listen))
        host = text_equal(host, "::") ? "::1" : "127.0.0.1";
    auto_buffer struct buffer address = {0};
    endpoint_append(&address, host, port);
    return arena_format(arena, "http://%s", address.data);
}

static bool has_default_route(const struct buffer *routes, const char *interface)
{
    auto_free char *row = string_format("\n%s\t00000000\t", interface);
    return strstr(buffer_text(routes), row) != NULL;
}

const char *address_of_machine(struct arena *arena)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return NULL;
    struct error ignored; /* without the routes, the first address will do */
    auto_buffer struct buffer routes = {0};
    file_read(&routes, AT_FDCWD, "/proc/net/route", ROUTES_MAX_BYTES, &ignored);

    char best[INET_ADDRSTRLEN] = "";
    for (const struct ifaddrs *at = interfaces; at != NULL; at = at->ifa_next) {
        if (at->ifa_addr == NULL || at->ifa_addr->sa_family != AF_INET ||
            (at->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
            continue;
        bool is_way_out = has_default_route(&routes, at->ifa_name);
        if (is_way_out || *best == '\0')
            inet_ntop(AF_INET, &((struct sockaddr_in *)at->ifa_addr)->sin_addr, best, sizeof(best));
        if (is_way_out)
            break;
    }
    freeifaddrs(interfaces);
    return *best == '\0' ? NULL : arena_string(arena, best);
}

void address_warn_if_exposed(const char *url, const char *token)
{
    struct endpoint server;
    struct error ignored; /* whoever uses the URL judges it */
    if (endpoint_from_url(&server, url, &ignored) && !host_is_loopback(server.host) &&
        !tls_is_called_for(&server, token_pin(token)))
        terminal_warn("this token has no pin at its end, so it goes to %s unencrypted; use one as "
                      "`lodge token create` prints it, or an https:// URL",
                      server.host);
}

bool port_range_parse(const char *text, uint16_t *first, uint16_t *last, struct error *err)
{
    size_t length = strcspn(text, "-");
    auto_free char *start = string_copy_bytes(text, length);
    uint64_t low;
    uint64_t high;
    if (!number_parse(start, UINT16_MAX, &low) ||
        !number_parse(text[length] == '\0' ? text : text + length + 1, UINT16_MAX, &high) ||
        low == 0 || low > high)
        return error_set(err, "`%s` is not a range of ports from 1 to 65535, like 20000-29999",
                         text);
    *first = (uint16_t)low;
    *last = (uint16_t)high;
    return true;
}
