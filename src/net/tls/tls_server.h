/* The server's side of TLS. It has a key of its own, for clients that pin it, and may be given a
 * certificate, for all others. */
#pragma once

#include "base/error.h"
#include "net/cipher.h"

struct tls_server;

struct tls_server_options {
    /* The file with its own key, which is made if it is missing. */
    int own_dir_fd;
    const char *own_name;
    /* Both or neither. They are read again when they change. */
    const char *certificate_path;
    const char *key_path;
};

/* Blocks. NULL on failure. */
struct tls_server *tls_server_new(const struct tls_server_options *options, struct error *err);
/* Takes NULL. Ciphers may outlive it, but no handshake may go on. */
void tls_server_free(struct tls_server *server);

/* The pin of its own key. */
const char *tls_server_pin(const struct tls_server *server);
struct cipher *tls_server_open(struct tls_server *server);
