/* Lists, a page at a time: {"items": [...], "next": CURSOR}. A cursor is a row's key. */
#pragma once

#include "matcher/api/call.h"

enum {
    PAGE_DEFAULT_ITEMS = 100,
    PAGE_MAX_ITEMS = 1000,
};

struct page {
    struct buffer *out;
    uint64_t cursor; /* the last key of the page before, or 0 */
    uint32_t limit;
    uint32_t count;
    uint64_t last_key;
    bool has_more;
};

/* Reads `limit` and `cursor`, and opens the list in the call's reply. If they make no sense, it
 * fails the call and returns false. */
bool page_begin(struct page *page, struct call *call);
/* Whether there is room for the item with this key, which the caller then writes. */
bool page_admit(struct page *page, uint64_t key);
/* Ends the page early, so that the next goes on after `key`. */
void page_cut(struct page *page, uint64_t key);
void page_end(struct page *page);
