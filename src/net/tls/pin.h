/* A pin names one public key: its SHA-256 (as a SubjectPublicKeyInfo), in base64url. */
#pragma once

#include <openssl/types.h>
#include <stddef.h>

#define HTTP_PROTOCOL_OFFER "\x08http/1.1"

struct pin {
    char text[43 + 1];
};

struct pin pin_of_certificate(const X509 *certificate);

/* The list of protocols (ALPN) with which a client asks for the key of a pin, and else for HTTP as
 * a proxy would know it. A server with several certificates tells by this which one is wanted. */
struct pin_offer {
    char bytes[sizeof("\x0elodge-01234567" HTTP_PROTOCOL_OFFER)];
};

struct pin_offer pin_offer_of(const char *pin);
