/* An intrusive doubly linked list. A zeroed list is empty, and a zeroed node is in none. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/memory.h"

struct list_node {
    struct list_node *previous;
    struct list_node *next;
    struct list *owner;
};

/* Nodes point back at their list, so one that holds any must not move. */
struct list {
    struct list_node *first;
    struct list_node *last;
    size_t count;
};

/* Puts `node` before `next`, or at the end if that is NULL. */
static inline void list_insert(struct list *list, struct list_node *node, struct list_node *next)
{
    assert(node->owner == NULL);
    struct list_node *previous = next == NULL ? list->last : next->previous;
    *node = (struct list_node){.previous = previous, .next = next, .owner = list};
    *(previous == NULL ? &list->first : &previous->next) = node;
    *(next == NULL ? &list->last : &next->previous) = node;
    list->count++;
}

static inline void list_append(struct list *list, struct list_node *node)
{
    list_insert(list, node, NULL);
}

/* Takes the node out of whichever list holds it, if any. */
static inline void list_remove(struct list_node *node)
{
    struct list *list = node->owner;
    if (list == NULL)
        return;
    *(node->previous == NULL ? &list->first : &node->previous->next) = node->next;
    *(node->next == NULL ? &list->last : &node->next->previous) = node->previous;
    list->count--;
    *node = (struct list_node){0};
}

/* Appends the node unless it is in this list already. */
static inline void list_move(struct list *list, struct list_node *node)
{
    if (node->owner == list)
        return;
    list_remove(node);
    list_append(list, node);
}

static inline void *list_item_at(const struct list_node *node, size_t offset)
{
    return node == NULL ? NULL : (char *)node - offset;
}

/* The item that holds a node; NULL for NULL. */
#define list_item(node, type, member) ((type *)list_item_at(node, offsetof(type, member)))
#define list_first(list, type, member) list_item((list)->first, type, member)

/* Visits each item in order. The body may remove or free the current item, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` form a declaration
#define list_each(type, item, list, member)                                                \
    for (type *item = list_first(list, type, member), *item##_next = NULL;                 \
         item != NULL && (item##_next = list_item(item->member.next, type, member), true); \
         item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)
