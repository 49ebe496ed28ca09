#include "matcher/auth/rulings.h"

#include <sodium/crypto_generichash.h>

#include "base/memory.h"

struct kept_ruling {
    struct ruling_key key;
    struct table_node by_key;
    struct ruling ruling;
    int64_t until_ms;
};

struct ruling_key ruling_key_of(uint32_t release, const char *question)
{
    struct ruling_key key;
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof(key.bytes));
    crypto_generichash_update(&state, (const unsigned char *)&release, sizeof(release));
    crypto_generichash_update(&state, (const unsigned char *)question, strlen(question));
    crypto_generichash_final(&state, key.bytes, sizeof(key.bytes));
    return key;
}

static struct kept_ruling *find(const struct rulings *rulings, const struct ruling_key *key)
{
    return table_find(&rulings->by_key, key, sizeof(*key), struct kept_ruling, by_key);
}

static void forget(struct rulings *rulings, struct kept_ruling *kept)
{
    table_remove(&rulings->by_key, &kept->by_key);
    free((char *)kept->ruling.reason);
    free((char *)kept->ruling.data);
    free(kept);
}

const struct ruling *rulings_find(const struct rulings *rulings, const struct ruling_key *key,
                                  int64_t now_ms)
{
    const struct kept_ruling *kept = find(rulings, key);
    return kept != NULL && now_ms < kept->until_ms ? &kept->ruling : NULL;
}

void rulings_keep(struct rulings *rulings, const struct ruling_key *key,
                  const struct ruling *ruling, int64_t until_ms)
{
    struct kept_ruling *old = find(rulings, key);
    if (old == NULL && table_count(&rulings->by_key) == RULINGS_MAX)
        old = table_item(rulings->by_key.first, struct kept_ruling, by_key);
    if (old != NULL)
        forget(rulings, old);

    struct kept_ruling *kept = memory_new(sizeof(*kept));
    *kept = (struct kept_ruling){
        .key = *key,
        .ruling = {ruling->is_allowed, string_copy(ruling->reason), string_copy(ruling->data)},
        .until_ms = until_ms,
    };
    table_add(&rulings->by_key, &kept->by_key, &kept->key, sizeof(kept->key));
}

void rulings_fini(struct rulings *rulings)
{
    table_each (struct kept_ruling, kept, &rulings->by_key, by_key)
        forget(rulings, kept);
}
