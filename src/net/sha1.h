/* SHA-1, for the WebSocket handshake alone: it protects nothing. libsodium has none, and the keeper
 * links no OpenSSL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sha1 {
    uint8_t bytes[20];
};

struct sha1 sha1_of(const void *bytes, size_t length);
