/* How a dialer looks up a host's name. It is handed the means, so that a static program with no
 * names to look up does not link getaddrinfo, which needs shared libraries at run time. */
#pragma once

#include <uv.h>

#include "base/error.h"
#include "net/dialer.h"
#include "net/socket.h"

struct lookup;

/* Either `addresses` or `why` is NULL. The lookup is gone when this is called. */
typedef void lookup_callback(const struct addresses *addresses, const struct error *why,
                             void *context);

struct resolver {
    /* NULL on failure. */
    struct lookup *(*start)(uv_loop_t *loop, const struct endpoint *endpoint,
                            lookup_callback *on_done, void *context, struct error *err);
    /* No callback runs after it. */
    void (*cancel)(struct lookup *lookup);
};

/* `resolver` may be NULL. */
struct dialer *dialer_new_with(uv_loop_t *loop, const struct dialer_options *options,
                               const struct resolver *resolver);
