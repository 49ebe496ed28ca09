#include "matcher/api/page.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"

bool page_begin(struct page *page, struct call *call)
{
    const char *limit_text = http_query(call->request, "limit") ?: "";
    const char *cursor_text = http_query(call->request, "cursor") ?: "";
    uint64_t limit = PAGE_DEFAULT_ITEMS;
    uint64_t cursor = 0;

    if (*limit_text != '\0' && (!number_parse(limit_text, PAGE_MAX_ITEMS, &limit) || limit == 0)) {
        call_fail(call, 400, "invalid_request", "limit must be a whole number from 1 to %d",
                  PAGE_MAX_ITEMS);
        return false;
    }
    if (*cursor_text != '\0' && !number_parse(cursor_text, INT64_MAX, &cursor)) {
        call_fail(call, 400, "invalid_request", "cursor must be the `next` of an earlier page");
        return false;
    }

    *page = (struct page){.out = &call->reply, .cursor = cursor, .limit = (uint32_t)limit};
    json_open_object(page->out, NULL);
    json_open_array(page->out, "items");
    return true;
}

bool page_admit(struct page *page, uint64_t key)
{
    page->has_more = page->count == page->limit;
    if (page->has_more)
        return false;
    page->count++;
    page->last_key = key;
    return true;
}

void page_cut(struct page *page, uint64_t key)
{
    page->has_more = true;
    page->last_key = key;
}

void page_end(struct page *page)
{
    char cursor[24];
    snprintf(cursor, sizeof(cursor), "%" PRIu64, page->last_key);
    json_close_array(page->out);
    json_put_string(page->out, "next", page->has_more ? cursor : NULL);
    json_close_object(page->out);
}
