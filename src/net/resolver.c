/* The only file that needs getaddrinfo. Nothing but a call of dialer_new links it. */
#include "net/resolver.h"

#include <stdio.h>
#include <string.h>

struct lookup {
    uv_getaddrinfo_t request;
    lookup_callback *on_done;
    void *context;
};

static void on_resolved(uv_getaddrinfo_t *request, int status, struct addrinfo *results)
{
    auto_free struct lookup *lookup = container_of(request, struct lookup, request);
    struct addresses addresses = {0};
    for (const struct addrinfo *result = results; result != NULL; result = result->ai_next) {
        if (addresses.count < MAX_ADDRESSES && result->ai_addrlen <= sizeof(union address))
            memcpy(&addresses.items[addresses.count++], result->ai_addr, result->ai_addrlen);
    }
    uv_freeaddrinfo(results);
    if (lookup->on_done == NULL)
        return;

    if (addresses.count > 0) {
        lookup->on_done(&addresses, NULL, lookup->context);
    } else {
        struct error why;
        error_write(&why, "look up its name: %s", uv_strerror(status < 0 ? status : UV_EAI_NODATA));
        lookup->on_done(NULL, &why, lookup->context);
    }
}

static struct lookup *lookup_start(uv_loop_t *loop, const struct endpoint *endpoint,
                                   lookup_callback *on_done, void *context, struct error *err)
{
    char port[sizeof("65535")];
    snprintf(port, sizeof(port), "%u", endpoint->port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};

    auto_free struct lookup *lookup = memory_new(sizeof(*lookup));
    *lookup = (struct lookup){.on_done = on_done, .context = context};
    int status = uv_getaddrinfo(loop, &lookup->request, on_resolved, endpoint->host, port, &hints);
    if (status < 0) {
        error_write(err, "look up its name: %s", uv_strerror(status));
        return NULL;
    }
    return take_pointer(&lookup);
}

static void lookup_cancel(struct lookup *lookup)
{
    lookup->on_done = NULL;
    uv_cancel((uv_req_t *)&lookup->request);
}

struct dialer *dialer_new(uv_loop_t *loop, const struct dialer_options *options)
{
    static const struct resolver resolver = {.start = lookup_start, .cancel = lookup_cancel};
    return dialer_new_with(loop, options, &resolver);
}
