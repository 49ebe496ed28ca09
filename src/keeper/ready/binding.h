/* Judges whether a game's sockets are ones that players can reach, and says why not. No I/O. */
#pragma once

#include "base/buffer.h"
#include "keeper/ready/sockets.h"
#include "model/port.h"

/* Where players are sent. */
struct audience {
    const char *host;
    int family; /* AF_INET or AF_INET6 */
};

bool port_needs(const struct port *port, int protocol);

/* The socket among `own` on which players reach that port, or NULL. */
const struct bound_socket *binding_find(const struct sockets *own, int protocol, uint16_t port,
                                        struct audience audience);

/* Appends what the game did in place of binding the first of `ports` that it has not. `own` are
 * all its sockets, and `all` the machine's. False if it has bound them all. */
bool binding_explain(struct buffer *out, struct ports ports, const struct sockets *own,
                     const struct sockets *all, struct audience audience);
