/* The host that players are sent to. */
#pragma once

#include "net/url.h"

/* A name or an address. Brackets around an IPv6 address are taken off. */
bool public_host_parse(char host[HOST_BYTES], const char *text, struct error *err);
/* This machine's address on the way to `peer`, IPv4 if there is a choice. It sends the peer
 * nothing, but blocks to look up its name. */
bool public_host_toward(char host[HOST_BYTES], const struct endpoint *peer, struct error *err);
/* AF_INET6 for an IPv6 address; else AF_INET. */
int public_host_family(const char *host);
