/* Tells --machines-hook what each region wants: at the start, and whenever that changes. */
#pragma once

#include "client/fetcher.h"
#include "matcher/driver.h"
#include "matcher/events/webhook.h"

#define MACHINES_SECRET_FILE_NAME "machines-hook.secret"

struct machines_hook;

struct machines_hook_options {
    const char *url;
    int64_t hold_ms; /* see damper.h */
    struct webhook_key key;
};

/* Copies the options. */
struct machines_hook *machines_hook_new(uv_loop_t *loop, struct driver *driver,
                                        struct fetcher *fetcher,
                                        const struct machines_hook_options *options);
/* Gives up what is on its way. Takes NULL. */
void machines_hook_free(struct machines_hook *hook);
