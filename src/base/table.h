/* An intrusive hash table, over uthash. Callers choose some keys, so the hash is keyed. */
#pragma once

#include <stddef.h>

#include <uthash.h>

struct table_node {
    UT_hash_handle hh;
};

/* Zeroed is empty. Items are visited in the order in which they were added. */
struct table {
    struct table_node *first;
};

/* The key's bytes belong to the item, and must not change while it is in the table. */
void table_add(struct table *table, struct table_node *node, const void *key, size_t key_bytes);
void table_remove(struct table *table, struct table_node *node);
struct table_node *table_find_node(const struct table *table, const void *key, size_t key_bytes);
size_t table_count(const struct table *table);

static inline void table_add_text(struct table *table, struct table_node *node, const char *key)
{
    table_add(table, node, key, strlen(key));
}

static inline void *table_item_at(const void *node, size_t offset)
{
    return node == NULL ? NULL : (char *)node - offset;
}

#define table_item(node, type, member) ((type *)table_item_at(node, offsetof(type, member)))
#define table_find(table, key, key_bytes, type, member) \
    table_item(table_find_node(table, key, key_bytes), type, member)
#define table_find_text(table, key, type, member) table_find(table, key, strlen(key), type, member)

/* Visits each item. The body may remove or free the current item, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` form a declaration
#define table_each(type, item, table, member)                                                  \
    for (type *item = table_item((table)->first, type, member), *item##_next = NULL;           \
         item != NULL && (item##_next = table_item(item->member.hh.next, type, member), true); \
         item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)
