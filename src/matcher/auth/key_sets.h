/* The JWK sets that manifests name, kept by their URLs.
 *
 * A set is fetched when a login needs it: it is old, or lacks the key that the token names. Logins
 * share one fetch, and strangers cannot cause more than one in a few seconds. When a fetch fails,
 * the keys from before go on serving.
 */
#pragma once

#include "base/list.h"
#include "client/fetcher.h"
#include "matcher/auth/jwt_key.h"

struct key_sets;

struct key_sets *key_sets_new(struct fetcher *fetcher);
/* Call once nobody waits. */
void key_sets_free(struct key_sets *sets);

/* list_remove on its node gives up the wait. */
struct key_wait {
    struct list_node node;
    void (*on_fetched)(struct key_wait *wait);
};

/* True if a fetch is worth waiting for: then `on_fetched` runs later, however that went. `key_id`
 * is the token's, or NULL. */
bool key_sets_await(struct key_sets *sets, const char *url, const char *key_id,
                    struct key_wait *wait);

/* The keys, which last until the loop goes on. False if they lack that one, and cannot be fetched
 * to make sure. */
bool key_sets_get(struct key_sets *sets, const char *url, const char *key_id, struct jwt_keys *keys,
                  struct error *err);
