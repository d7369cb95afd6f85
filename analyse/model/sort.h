/*
 * Stable sorts on integer keys. Runs that fit the cache are radix-sorted and then merged, so the memory is only
 * walked in order and may as well be spilled. Input that is nearly sorted costs little.
 *
 * To order by several keys, sort by the least important one first.
 */
#ifndef MODEL_SORT_H
#define MODEL_SORT_H

#include "analyse/model/table.h"

struct __attribute__((packed, aligned(4))) sort_item {
    uint64_t key;
    row_id row;
};

void sort_items(struct memory *memory, struct sort_item *items, size_t count);

/* In sorted items: behind the last one with the key of `first`. */
static inline size_t end_of_key(const struct sort_item *items, size_t count, size_t first)
{
    size_t end = first + 1;
    while (end < count && items[end].key == items[first].key)
        end++;
    return end;
}

/* The key that orders signed values. */
static inline uint64_t signed_key(int64_t value)
{
    return (uint64_t)value ^ 1ULL << 63;
}

/* The key that orders doubles; complement it for descending order. */
static inline uint64_t real_key(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

/* The rows 0 to count - 1, as they are or ordered by a column. The caller frees them. */
row_id *rows_in_order(struct memory *memory, size_t count);
row_id *rows_by_integer(struct memory *memory, const int64_t *column, size_t count);

/* Reorder a list of rows by their values in a column. */
void sort_rows_by_integer(struct memory *memory, row_id *rows, size_t count, const int64_t *column);
void sort_rows_by_id(struct memory *memory, row_id *rows, size_t count, const uint32_t *column);
/* Takes rows that are in order of the column, and orders those with equal values by a second key. */
void sort_ties(struct memory *memory, row_id *rows, size_t count, const int64_t *column,
               uint64_t (*second_key)(const void *context, row_id row), const void *context);

/*
 * The one binary search: how many of the indexes 0 to count - 1 pass a test that holds for all up to some index, and
 * for none behind it. It is inline so that the test is too.
 */
static inline size_t count_passing(size_t count, bool (*passes)(const void *context, size_t index), const void *context)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (passes(context, middle))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* In sorted items: how many have a key of at most `limit`. */
size_t items_at_most(const struct sort_item *items, size_t count, uint64_t limit);

bool is_ascending(const int64_t *values, size_t count);
/* In ascending values: how many are at most `limit`. */
size_t count_at_most(const int64_t *values, size_t count, int64_t limit);

/* Stably, by one of the table's own I64 columns. */
void table_sort(struct table *table, const int64_t *key);
/* Stably, by one of the table's own F64 columns. */
void sort_largest_first(struct table *table, const double *column);
/* Of the keys of sorted items, interpolated. `count` is not 0. */
double key_percentile(const struct sort_item *sorted, size_t count, double share);
/* The lower median, which of two values is the smaller. `count` is not 0. */
double lower_median(struct memory *memory, const double *values, size_t count);

#endif
