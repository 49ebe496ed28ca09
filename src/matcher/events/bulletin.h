/* Delivers the latest news of one region to the machines hook. It has one request out at a time,
 * and tries until one works; news that is overtaken before then is never sent. */
#pragma once

#include "matcher/core/machines.h"
#include "matcher/events/webhook.h"

struct bulletin;

/* `webhook` gives all but the id and the body, and outlives the bulletin. */
struct bulletin *bulletin_new(uv_loop_t *loop, struct fetcher *fetcher,
                              const struct webhook *webhook, const char *region);
void bulletin_free(struct bulletin *bulletin);

/* Notes the fleet, which may rest on what is not yet committed. */
void bulletin_draft(struct bulletin *bulletin, const struct fleet *fleet);
/* Sends the draft, unless the hook knows all of it but its numbers of rooms. */
void bulletin_publish(struct bulletin *bulletin);
