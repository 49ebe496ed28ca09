/* A call that must ask an outside service before it can go on. */
#pragma once

#include "client/fetcher.h"
#include "matcher/api/call.h"

/* Part of the handler's own state, which lasts as long as the call. */
struct inquiry {
    struct call *call;
    const char *service;      /* for messages: "the login hook" */
    const char *failure_code; /* of the 503, when it gives no answer that can be used */
    struct fetch *fetch;
    void (*on_reply)(struct inquiry *inquiry, const struct fetch_reply *reply);
};

/* Takes over the call. `on_reply` owns it again, with the core there, though maybe a new one. If no
 * reply comes or the caller hangs up, the call is failed instead. */
void inquiry_send(struct inquiry *inquiry, const struct fetch_request *request,
                  void (*on_reply)(struct inquiry *inquiry, const struct fetch_reply *reply));

/* Fails the call with 503, and now and then says why in the log as well. */
void inquiry_fail(struct inquiry *inquiry, const struct error *why);
/* Fails the call of a caller who has hung up. */
void inquiry_abandon(struct inquiry *inquiry);
