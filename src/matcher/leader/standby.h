/* What a matcher does with its callers while it does not lead: it relays their connections to the
 * one that does, over TLS, or keeps them waiting through an election. */
#pragma once

#include "base/id.h"
#include "matcher/store/standing.h"
#include "net/http_server.h"

struct standby;

struct standby_options {
    const char *pin;      /* of the key that all the matchers have; it must outlive the standby */
    struct secret secret; /* with which they vouch for callers' addresses */
    /* Gets a request back: this matcher leads now, or no other could be reached in time. */
    http_handler *on_return;
    /* Gets a connection in HTTP/2: one that was relayed here, or that waited until this one led. */
    void (*on_http2)(struct stream *stream, void *context);
    void *context;
};

struct standby *standby_new(uv_loop_t *loop, const struct standby_options *options);
/* Returns the requests that wait, and hangs up on the rest. Takes NULL. */
void standby_close(struct standby *standby);

/* `standing` is NULL while the store cannot be reached. */
void standby_follow(struct standby *standby, const struct standing *standing);
/* Shown every request. False if this matcher is to answer it; one that another matcher relayed then
 * has its true caller's address. */
bool standby_take(struct standby *standby, struct http_request *request);
/* The same for a connection that has opened with HTTP/2's preface. */
bool standby_take_http2(struct standby *standby, struct stream *stream, const struct peer *peer);
