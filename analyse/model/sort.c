#include "analyse/model/sort.h"

#define RUN_ITEMS ((size_t)16384)
#define DIGIT_BITS 11
#define DIGIT_VALUES (1U << DIGIT_BITS)
#define SHORT_RUN 48

/* Gives up, with the items still complete, once it has moved `patience` of them. */
static bool insertion_sort(struct sort_item *items, size_t count, size_t patience)
{
    size_t moved = 0;
    for (size_t i = 1; i < count; i++) {
        struct sort_item item = items[i];
        size_t slot = i;
        for (; slot && items[slot - 1].key > item.key; slot--)
            items[slot] = items[slot - 1];
        items[slot] = item;
        moved += i - slot;
        if (moved > patience + 4 * i)
            return false;
    }
    return true;
}

/* Stably, by the digit of key - lowest that begins at bit `shift`. */
static void distribute(const struct sort_item *from, struct sort_item *to, size_t count, uint64_t lowest,
                       unsigned shift)
{
    _Static_assert(RUN_ITEMS <= UINT16_MAX, "a slot has 16 bits");
    uint16_t slots[DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++)
        slots[(from[i].key - lowest) >> shift & (DIGIT_VALUES - 1)]++;
    for (unsigned digit = 0, slot = 0; digit < DIGIT_VALUES; digit++) {
        slot += slots[digit];
        slots[digit] = (uint16_t)(slot - slots[digit]);
    }
    for (size_t i = 0; i < count; i++)
        to[slots[(from[i].key - lowest) >> shift & (DIGIT_VALUES - 1)]++] = from[i];
}

/*
 * Keys mostly begin with a stream or with the high bits of a time, and are nearly in order among those that begin
 * alike. So the highest digit alone is tried first. Failing that, every digit in which keys differ has its turn.
 */
static void radix_sort(struct sort_item *items, struct sort_item *spare, size_t count)
{
    uint64_t lowest = UINT64_MAX, varying = 0;
    for (size_t i = 0; i < count; i++)
        lowest = MIN(lowest, items[i].key);
    for (size_t i = 0; i < count; i++)
        varying |= items[i].key - lowest;

    distribute(items, spare, count, lowest, 64 - DIGIT_BITS - (unsigned)__builtin_clzll(varying | (DIGIT_VALUES - 1)));
    struct sort_item *from = spare, *to = items;
    if (insertion_sort(from, count, SHORT_RUN * SHORT_RUN))
        varying = 0;
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
        distribute(from, to, count, lowest, shift);
        struct sort_item *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

struct item_search {
    const struct sort_item *items;
    uint64_t limit;
};

static bool is_item_within(const void *context, size_t index)
{
    const struct item_search *search = context;
    return search->items[index].key <= search->limit;
}

size_t items_at_most(const struct sort_item *items, size_t count, uint64_t limit)
{
    return count_passing(count, is_item_within, &(struct item_search){items, limit});
}

/* Merges two neighbouring runs. Only the part of the left one that overlaps the right one moves. */
static void merge(struct sort_item *left, struct sort_item *right, const struct sort_item *end, struct sort_item *spare)
{
    struct sort_item *out = left + items_at_most(left, (size_t)(right - left), right->key);
    const struct sort_item *saved = spare, *saved_end = spare + (right - out);
    memcpy(spare, out, (size_t)(right - out) * sizeof *out);
    while (saved < saved_end && right < end) {
        bool from_right = right->key < saved->key;
        *out++ = *(from_right ? right : saved);
        right += from_right;
        saved += !from_right;
    }
    memcpy(out, saved, (size_t)(saved_end - saved) * sizeof *out);
}

static void sort_range(struct sort_item *items, struct sort_item *spare, size_t count)
{
    if (count <= RUN_ITEMS) {
        if (!insertion_sort(items, count, SHORT_RUN * SHORT_RUN))
            radix_sort(items, spare, count);
        return;
    }
    size_t half = count / 2;
    sort_range(items, spare, half);
    sort_range(items + half, spare, count - half);
    merge(items, items + half, items + count, spare);
}

void sort_items(struct memory *memory, struct sort_item *items, size_t count)
{
    if (count <= SHORT_RUN) {
        insertion_sort(items, count, SHORT_RUN * SHORT_RUN);
        return;
    }
    struct sort_item *spare = RESERVE(memory, struct sort_item, MAX(MIN(count, RUN_ITEMS), count / 2));
    sort_range(items, spare, count);
    memory_free(memory, spare);
}

row_id *rows_in_order(struct memory *memory, size_t count)
{
    row_id *rows = RESERVE(memory, row_id, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (row_id)i;
    return rows;
}

row_id *rows_by_integer(struct memory *memory, const int64_t *column, size_t count)
{
    row_id *rows = rows_in_order(memory, count);
    if (!is_ascending(column, count))
        sort_rows_by_integer(memory, rows, count, column);
    return rows;
}

static void sort_into_rows(struct memory *memory, struct sort_item *items, row_id *rows, size_t count)
{
    sort_items(memory, items, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = items[i].row;
    memory_free(memory, items);
}

void sort_rows_by_integer(struct memory *memory, row_id *rows, size_t count, const int64_t *column)
{
    struct sort_item *items = RESERVE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){signed_key(column[rows[i]]), rows[i]};
    sort_into_rows(memory, items, rows, count);
}

void sort_rows_by_id(struct memory *memory, row_id *rows, size_t count, const uint32_t *column)
{
    size_t sorted = 1;
    while (sorted < count && column[rows[sorted - 1]] <= column[rows[sorted]])
        sorted++;
    if (sorted >= count)
        return;
    struct sort_item *items = RESERVE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){column[rows[i]], rows[i]};
    sort_into_rows(memory, items, rows, count);
}

void sort_ties(struct memory *memory, row_id *rows, size_t count, const int64_t *column,
               uint64_t (*second_key)(const void *context, row_id row), const void *context)
{
    struct sort_item *items = NULL;
    size_t capacity = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (++end < count && column[rows[end]] == column[rows[first]])
            continue;
        if (end - first == 1)
            continue;
        items = memory_grow(memory, items, &capacity, end - first, sizeof *items);
        for (size_t i = first; i < end; i++)
            items[i - first] = (struct sort_item){second_key(context, rows[i]), rows[i]};
        sort_items(memory, items, end - first);
        for (size_t i = first; i < end; i++)
            rows[i] = items[i - first].row;
    }
    memory_free(memory, items);
}

bool is_ascending(const int64_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (values[i - 1] > values[i])
            return false;
    return true;
}

struct value_search {
    const int64_t *values;
    int64_t limit;
};

static bool is_value_within(const void *context, size_t index)
{
    const struct value_search *search = context;
    return search->values[index] <= search->limit;
}

size_t count_at_most(const int64_t *values, size_t count, int64_t limit)
{
    return count_passing(count, is_value_within, &(struct value_search){values, limit});
}

void table_sort(struct table *table, const int64_t *key)
{
    if (is_ascending(key, table->count))
        return;
    row_id *rows = rows_by_integer(table->memory, key, table->count);
    table_select(table, rows, table->count);
    memory_free(table->memory, rows);
}

void sort_largest_first(struct table *table, const double *column)
{
    int64_t *keys = RESERVE(table->memory, int64_t, table->count);
    for (row_id row = 0; row < table->count; row++)
        keys[row] = (int64_t)signed_key((int64_t)~real_key(column[row]));
    row_id *order = rows_by_integer(table->memory, keys, table->count);
    table_select(table, order, table->count);
    memory_free(table->memory, order);
    memory_free(table->memory, keys);
}

double lower_median(struct memory *memory, const double *values, size_t count)
{
    struct sort_item *items = RESERVE(memory, struct sort_item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sort_item){real_key(values[i]), (row_id)i};
    sort_items(memory, items, count);
    double median = values[items[(count - 1) / 2].row];
    memory_free(memory, items);
    return median;
}

double key_percentile(const struct sort_item *sorted, size_t count, double share)
{
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    double low = (double)sorted[below].key, high = (double)sorted[MIN(below + 1, count - 1)].key;
    return low + (high - low) * (place - (double)below);
}
