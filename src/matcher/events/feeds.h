/* Delivers each app's committed events to its event hook: in order, and at least once.
 *
 * The store is the queue. A feed holds only a cursor into it, which is stored after each delivery,
 * so a hook that is down for a week costs no memory and a restart loses nothing.
 */
#pragma once

#include "client/fetcher.h"
#include "matcher/driver.h"

struct feeds;

/* Starts on whatever is undelivered. */
struct feeds *feeds_new(uv_loop_t *loop, struct driver *driver, struct fetcher *fetcher);
/* Gives up what is on its way. `on_closed` runs once the store owes it nothing, maybe at once. */
void feeds_close(struct feeds *feeds, void (*on_closed)(void *context), void *context);

/* For the driver's hooks. */
void feeds_loaded(struct feeds *feeds);
void feeds_committed(struct feeds *feeds, const struct batch *batch);
