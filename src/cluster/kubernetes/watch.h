/* Follows a collection of objects: lists it, and then watches it from the list's version, for ever.
 *
 * A watch that breaks is resumed where it was. When the API server no longer has that version, the
 * collection is listed again. What was deleted in between is in no event, so its owner marks each
 * object with `round` as it hears of it, and drops those of earlier rounds in `on_listed`.
 */
#pragma once

#include "cluster/kubernetes/api.h"

struct watch_events {
    void (*on_object)(const json_t *object, bool is_deleted, void *context);
    void (*on_listed)(void *context);
    /* `trouble` has come or gone. */
    void (*on_trouble)(void *context);
    void *context;
};

struct watch {
    uint64_t round; /* rises as each list is begun */
    bool has_listed;
    char *trouble; /* why it is behind; or NULL */

    struct watch_events events;
    struct api_call call;
    uv_timer_t *retry_timer;
    uv_timer_t *read_timer;
    char *query;
    char *version;   /* up to which all has been heard; NULL until a list is complete */
    char *next_page; /* of a list under way; or NULL */
    struct buffer unread;
    unsigned start_over_count; /* since a watch last worked */
};

/* `selector` is of labels, and may be "". A watch must not move. */
void watch_init(struct watch *watch, struct api *api, const char *path, const char *selector,
                const struct watch_events *events);
/* Takes a zeroed one too. Not from within one of its events. */
void watch_fini(struct watch *watch);
