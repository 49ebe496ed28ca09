/* The client's side of TLS, for a dialer and for libcurl alike, with one connection at a time.
 *
 * It accepts a server whose key has the pin or, at an https:// URL, one whose certificate the
 * system's authorities vouch for. The handshake fails with any other, before anything is sent.
 */
#pragma once

#include "base/error.h"
#include "net/cipher.h"
#include "net/url.h"

struct tls_client;

/* Whether to speak TLS to it, with that pin or with NULL. */
bool tls_is_called_for(const struct endpoint *server, const char *pin);

/* `pin` may be NULL. */
struct tls_client *tls_client_new(const char *pin);
/* Takes NULL. Ciphers may outlive it, but no handshake may go on. */
void tls_client_free(struct tls_client *client);

/* A server that is not accepted fails the cipher with EKEYREJECTED. */
struct cipher *tls_client_open(struct tls_client *client, const struct endpoint *server);

/* For a connection that another library makes from `ssl_context`, an SSL_CTX. */
void tls_client_adopt(struct tls_client *client, const struct endpoint *server, void *ssl_context);
/* Why the server of the last connection was not accepted, or NULL. */
const char *tls_client_refusal(const struct tls_client *client);
