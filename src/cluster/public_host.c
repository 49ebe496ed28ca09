#include "cluster/public_host.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define HOST_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

int public_host_family(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET6, host, &address) == 1 ? AF_INET6 : AF_INET;
}

bool public_host_parse(char host[HOST_BYTES], const char *text, struct error *err)
{
    size_t length = strlen(text);
    if (length >= HOST_BYTES)
        return error_set(err, "the public host is longer than the limit of %d characters",
                         HOST_BYTES - 1);
    size_t bracket = text[0] == '[' && text[length - 1] == ']';
    snprintf(host, HOST_BYTES, "%.*s", (int)(length - 2 * bracket), text + bracket);

    bool is_name = length > 0 && strspn(text, HOST_NAME_CHARACTERS) == length;
    if (!is_name && public_host_family(host) != AF_INET6)
        return error_set(err,
                         "`%s` is not a public host: give the name or address at which players "
                         "reach this machine, without a scheme or port",
                         text);
    return true;
}

/* Connecting a datagram socket only chooses its route. */
static bool source_toward(char host[HOST_BYTES], const struct addrinfo *peer)
{
    struct sockaddr_storage local;
    socklen_t length = sizeof(local);
    auto_close int fd = socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, peer->ai_addr, peer->ai_addrlen) == 0 &&
           getsockname(fd, (struct sockaddr *)&local, &length) == 0 &&
           getnameinfo((struct sockaddr *)&local, length, host, HOST_BYTES, NULL, 0,
                       NI_NUMERICHOST) == 0;
}

static bool source_in_family(char host[HOST_BYTES], const struct addrinfo *peers, int family)
{
    for (const struct addrinfo *peer = peers; peer != NULL; peer = peer->ai_next) {
        if (peer->ai_family == family && source_toward(host, peer))
            return true;
    }
    return false;
}

bool public_host_toward(char host[HOST_BYTES], const struct endpoint *peer, struct error *err)
{
    if (*peer->host == '\0' || host_is_loopback(peer->host))
        return text_copy(host, HOST_BYTES, "127.0.0.1");

    auto_free char *port = string_format("%u", peer->port);
    struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *peers = NULL;
    int failure = getaddrinfo(peer->host, port, &hints, &peers);
    if (failure != 0)
        return error_set(err, "look up %s: %s", peer->host, gai_strerror(failure));

    bool found = source_in_family(host, peers, AF_INET) || source_in_family(host, peers, AF_INET6);
    freeaddrinfo(peers);
    if (!found)
        return error_set(err, "this machine has no route to %s", peer->host);
    return !host_is_loopback(host) || text_copy(host, HOST_BYTES, "127.0.0.1");
}
