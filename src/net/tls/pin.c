#include "net/tls/pin.h"

#include <assert.h>
#include <openssl/sha.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <string.h>

#include "base/base64.h"
#include "base/text.h"

struct pin pin_of_certificate(const X509 *certificate)
{
    unsigned char *key = NULL;
    int length = i2d_X509_PUBKEY(X509_get_X509_PUBKEY(certificate), &key);
    assert(length > 0);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256(key, (size_t)length, digest);
    OPENSSL_free(key);

    auto_buffer struct buffer text = {0};
    base64url_encode(&text, digest, sizeof(digest));
    struct pin pin;
    text_copy(pin.text, sizeof(pin.text), text.data);
    return pin;
}

/* The offer crosses in plain text, so it holds a digest, and no part of the token itself. */
struct pin_offer pin_offer_of(const char *pin)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)pin, strlen(pin), digest);
    struct pin_offer offer;
    snprintf(offer.bytes, sizeof(offer.bytes), "\x0elodge-%02x%02x%02x%02x" HTTP_PROTOCOL_OFFER,
             digest[0], digest[1], digest[2], digest[3]);
    return offer;
}
