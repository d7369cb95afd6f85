#include "analyse/base/key_map.h"
#include "analyse/model/sort.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static int by_key_then_row(const void *a, const void *b)
{
    const struct sort_item *left = a, *right = b;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->row > right->row) - (left->row < right->row);
}

static uint64_t random_key(size_t i)
{
    return hash_mix(i, 3);
}

static uint64_t few_keys(size_t i)
{
    return hash_mix(i, 4) % 5 << 40;
}

static uint64_t nearly_sorted_key(size_t i)
{
    return i + hash_mix(i, 5) % 6;
}

static uint64_t descending_key(size_t i)
{
    return ~(uint64_t)i / 2;
}

static void check_against_qsort(struct memory *memory, size_t count, uint64_t (*key)(size_t))
{
    struct sort_item *items = ALLOCATE(memory, struct sort_item, count);
    struct sort_item *expected = ALLOCATE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = expected[i] = (struct sort_item){key(i), (row_id)i};
    qsort(expected, count, sizeof *expected, by_key_then_row);
    sort_items(memory, items, count);
    CU_ASSERT(memcmp(items, expected, count * sizeof *items) == 0);
    memory_free(memory, items);
    memory_free(memory, expected);
}

TEST(sorting_is_stable_at_every_size)
{
    struct memory *memory = memory_create(NULL);
    const size_t sizes[] = {0, 1, 2, 48, 49, 1000, 16384, 16385, 70001};
    uint64_t (*const keys[])(size_t) = {random_key, few_keys, nearly_sorted_key, descending_key};
    for (size_t size = 0; size < COUNT_OF(sizes); size++)
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            check_against_qsort(memory, sizes[size], keys[key]);
    memory_destroy(memory);
}

TEST(sorting_gives_the_same_in_scratch_space)
{
    struct memory *memory = memory_create(&(struct memory_settings){.limit = MIB, .scratch_folder = "/tmp"});
    check_against_qsort(memory, 50000, random_key);
    CU_ASSERT(memory_spilled_bytes(memory) >= 50000 * sizeof(struct sort_item));
    memory_destroy(memory);
}

TEST(keys_order_negative_values_first)
{
    CU_ASSERT(signed_key(-5) < signed_key(-1) && signed_key(-1) < signed_key(0));
    CU_ASSERT(real_key(-2.5) < real_key(-1) && real_key(-1) < real_key(0) && real_key(0) < real_key(0.5));
}
