/* Lists, tables and heaps. */
#include "unit/test.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/heap.h"
#include "base/list.h"
#include "base/table.h"
#include "unit/seeded.h"

enum {
    ITEM_COUNT = 500,
};

struct item {
    char name[16];
    struct list_node in_list;
    struct table_node in_table;
};

static void assert_order(const struct list *list, const char *expected)
{
    auto_buffer struct buffer names = {0};
    list_each (struct item, item, list, in_list)
        buffer_append_text(&names, item->name);
    assert_string_equal(buffer_text(&names), expected);

    size_t left = list->count;
    for (const struct list_node *node = list->last; node != NULL; node = node->previous)
        assert_int_equal(list_item(node, struct item, in_list)->name[0], expected[--left]);
    assert_int_equal(left, 0);
}

static void list_keeps_its_order_from_both_ends(void **state)
{
    struct item items[] = {{"a"}, {"b"}, {"c"}};
    struct list list = {0};
    struct list other = {0};
    list_append(&list, &items[2].in_list);
    list_insert(&list, &items[0].in_list, list.first);
    list_insert(&list, &items[1].in_list, list.last);
    list_move(&list, &items[0].in_list);
    assert_order(&list, "abc");

    list_move(&other, &items[1].in_list);
    assert_order(&list, "ac");
    assert_order(&other, "b");

    list_each (struct item, item, &list, in_list)
        list_remove(&item->in_list);
    list_remove(&items[0].in_list);
    assert_order(&list, "");
    assert_null(list_first(&list, struct item, in_list));
}

static void table_finds_what_is_in_it_and_visits_in_order(void **state)
{
    auto_free struct item *items = memory_new(ITEM_COUNT * sizeof(*items));
    struct table table = {0};
    assert_null(table_find_node(&table, "0", 1));
    for (int i = 0; i < ITEM_COUNT; i++) {
        snprintf(items[i].name, sizeof(items[i].name), "%d", i);
        table_add_text(&table, &items[i].in_table, items[i].name);
    }
    for (int i = 0; i < ITEM_COUNT; i += 2)
        table_remove(&table, &items[i].in_table);

    assert_int_equal(table_count(&table), ITEM_COUNT / 2);
    for (int i = 0; i < ITEM_COUNT; i++)
        assert_ptr_equal(table_find_text(&table, items[i].name, struct item, in_table),
                         i % 2 == 0 ? NULL : &items[i]);

    int next = 1;
    table_each (struct item, item, &table, in_table) {
        assert_ptr_equal(item, &items[next]);
        table_remove(&table, &item->in_table);
        next += 2;
    }
    assert_int_equal(table_count(&table), 0);
}

static int64_t earliest(const int64_t *due_ms)
{
    int64_t first_ms = NEVER;
    for (size_t i = 0; i < ITEM_COUNT; i++)
        first_ms = MIN(first_ms, due_ms[i]);
    return first_ms;
}

static void heap_agrees_with_a_plain_search(void **state)
{
    struct heap heap = {0};
    struct deadline deadlines[ITEM_COUNT] = {0};
    int64_t due_ms[ITEM_COUNT];
    for (size_t i = 0; i < ITEM_COUNT; i++)
        due_ms[i] = NEVER;

    for (uint64_t round = 0, seed = 1; round < 10000; round++) {
        size_t i = seeded_below(&seed, ITEM_COUNT);
        due_ms[i] = seeded_below(&seed, 4) == 0 ? NEVER : (int64_t)seeded_below(&seed, 1000);
        heap_set(&heap, &deadlines[i], due_ms[i]);
        assert_int_equal(deadline_is_set(&deadlines[i]), due_ms[i] != NEVER);
        assert_int_equal(heap_next_ms(&heap), earliest(due_ms));

        int64_t now_ms = (int64_t)seeded_below(&seed, 300);
        struct deadline *due = heap_take_due(&heap, now_ms);
        assert_int_equal(due != NULL, earliest(due_ms) <= now_ms);
        if (due != NULL) {
            assert_int_equal(due_ms[due - deadlines], earliest(due_ms));
            assert_false(deadline_is_set(due));
            due_ms[due - deadlines] = NEVER;
        }
    }
    heap_fini(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(list_keeps_its_order_from_both_ends),
        cmocka_unit_test(table_finds_what_is_in_it_and_visits_in_order),
        cmocka_unit_test(heap_agrees_with_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
