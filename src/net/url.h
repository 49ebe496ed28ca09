/* URLs and addresses as text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    HOST_BYTES = 256,
};

struct endpoint {
    char host[HOST_BYTES]; /* a name or an address, without brackets; "" for every address */
    uint16_t port;
    bool is_https; /* it came from such a URL */
};

/* "host:port", "[::1]:port", ":port" or "port". */
bool endpoint_parse(struct endpoint *endpoint, const char *text, struct error *err);
/* The server of "http[s]://host[:port][/]"; the scheme may be left out. Others are refused. */
bool endpoint_from_url(struct endpoint *endpoint, const char *url, struct error *err);
/* Appends "host:port", with brackets around an IPv6 address. */
void endpoint_append(struct buffer *out, const char *host, uint16_t port);
/* Whether the host is "localhost" or a loopback address. */
bool host_is_loopback(const char *host);

/* Where its host begins; NULL unless it is an http or https URL with a host, and no space or
 * control character. */
const char *url_find_host(const char *url);

/* Appends `text` with all but letters, digits and "-._~" percent-encoded. */
void url_encode(struct buffer *out, const char *text);
/* Appends the decoded text. False on a broken escape or an encoded NUL. A "+" is left as it is. */
bool url_decode(struct buffer *out, const char *text, size_t length);
