#include "matcher/auth/key_sets.h"

#include "base/clock.h"
#include "base/table.h"
#include "base/units.h"
#include "matcher/auth/jwt.h"

enum {
    /* So long may a key serve after its provider has withdrawn it. */
    FRESH_MS = 10 * MINUTE_MS,
    PAUSE_MS = 5 * SECOND_MS,
    TIMEOUT_MS = 5 * SECOND_MS,
    SET_MAX_BYTES = 256 * KIB,
    SET_MAX_KEYS = 64,
};

struct key_sets {
    struct fetcher *fetcher;
    struct table by_url;
};

struct key_set {
    char *url;
    struct table_node by_url;
    struct jwt_keys keys;
    int64_t fresh_until_ms;
    int64_t paused_until_ms;

    struct fetch *fetch;
    struct list waits;
    bool has_failed; /* the last fetch */
    struct error failure;
};

static void keys_fini(struct jwt_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        jwt_key_fini(&keys->items[i]);
    free(keys->items);
}

/* Keys of other kinds, as for encryption, are passed over. */
static bool set_replace_keys(struct key_set *set, const struct fetch_reply *reply,
                             struct error *err)
{
    if (reply->status != 200)
        return error_set(err, "it answered with status %d", reply->status);
    auto_json json_t *body = json_parse(buffer_text(&reply->body), reply->body.length, err);
    const json_t *list = json_object_get(body, "keys");
    if (!json_is_array(list))
        return error_set(err, "its answer is not a JWK set, which is {\"keys\": [...]}");
    if (json_array_size(list) > SET_MAX_KEYS)
        return error_set(err, "it has more keys than the limit of %d", SET_MAX_KEYS);

    struct jwt_keys keys = {.items = memory_new(SET_MAX_KEYS * sizeof(*keys.items))};
    for (size_t i = 0; i < json_array_size(list); i++)
        keys.count += jwt_key_from_jwk(&keys.items[keys.count], json_array_get(list, i));
    keys_fini(&set->keys);
    set->keys = keys;
    set->fresh_until_ms = clock_monotonic_ms() + FRESH_MS;
    return keys.count > 0 || error_set(err, "it has no signing key that Lodge can use");
}

static void on_fetched(const struct fetch_reply *reply, const struct error *err, void *context)
{
    struct key_set *set = context;
    set->fetch = NULL;
    set->paused_until_ms = clock_monotonic_ms() + PAUSE_MS;
    if (reply == NULL)
        set->failure = *err;
    set->has_failed = reply == NULL || !set_replace_keys(set, reply, &set->failure);

    while (set->waits.count > 0) {
        struct key_wait *wait = list_first(&set->waits, struct key_wait, node);
        list_remove(&wait->node);
        wait->on_fetched(wait);
    }
}

static struct key_set *find_or_add(struct key_sets *sets, const char *url)
{
    struct key_set *set = table_find_text(&sets->by_url, url, struct key_set, by_url);
    if (set == NULL) {
        set = memory_new(sizeof(*set));
        set->url = string_copy(url);
        table_add_text(&sets->by_url, &set->by_url, set->url);
    }
    return set;
}

static bool set_has_key(const struct key_set *set, const char *key_id)
{
    for (size_t i = 0; i < set->keys.count; i++) {
        if (jwt_names_key(key_id, &set->keys.items[i]))
            return true;
    }
    return false;
}

bool key_sets_await(struct key_sets *sets, const char *url, const char *key_id,
                    struct key_wait *wait)
{
    struct key_set *set = find_or_add(sets, url);
    int64_t now_ms = clock_monotonic_ms();
    bool has_key = set_has_key(set, key_id);
    if (has_key && now_ms < set->fresh_until_ms)
        return false;

    if (set->fetch == NULL && now_ms >= set->paused_until_ms) {
        struct fetch_request request = {
            .lane = url,
            .url = url,
            .timeout_ms = TIMEOUT_MS,
            .max_reply_bytes = SET_MAX_BYTES,
        };
        set->fetch = fetch_start(sets->fetcher, &request, on_fetched, set);
    }
    /* In an outage, only those who have no other hope wait for the next try. */
    if (set->fetch == NULL || (has_key && set->has_failed))
        return false;
    list_append(&set->waits, &wait->node);
    return true;
}

bool key_sets_get(struct key_sets *sets, const char *url, const char *key_id, struct jwt_keys *keys,
                  struct error *err)
{
    const struct key_set *set = find_or_add(sets, url);
    *keys = set->keys;
    return !set->has_failed || set_has_key(set, key_id) ||
           error_set(err, "%s", set->failure.message);
}

struct key_sets *key_sets_new(struct fetcher *fetcher)
{
    struct key_sets *sets = memory_new(sizeof(*sets));
    sets->fetcher = fetcher;
    return sets;
}

void key_sets_free(struct key_sets *sets)
{
    table_each (struct key_set, set, &sets->by_url, by_url) {
        assert(set->waits.count == 0);
        table_remove(&sets->by_url, &set->by_url);
        fetch_cancel(set->fetch);
        keys_fini(&set->keys);
        free(set->url);
        free(set);
    }
    free(sets);
}
