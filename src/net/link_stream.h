/* How the dialer makes a link, once its handshake is done. */
#pragma once

#include "net/link.h"
#include "net/stream.h"

enum link_side {
    LINK_SERVER,
    LINK_CLIENT,
};

/* Takes the stream. */
struct link *link_from_stream(struct stream *stream, enum link_side side,
                              const struct link_options *options);
