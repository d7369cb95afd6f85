#include "export/query/lookup.h"

#include "analyse/model/sort.h"

#define SAMPLED_ROWS 512

struct search {
    const struct stored_table *table;
    const struct lookup *lookup;
    const int64_t *key;
    int length;
    bool or_equal;
};

const struct lookup *lookup_for(struct memory *memory, struct stored_table *table, const int *columns, int count)
{
    size_t size = (size_t)count * sizeof *columns;
    for (const struct lookup *known = table->lookups; known; known = known->next)
        if (known->column_count >= count && memcmp(known->columns, columns, size) == 0)
            return known;
    struct lookup *lookup = ALLOCATE(memory, struct lookup, 1);
    *lookup = (struct lookup){.column_count = count, .rows = rows_in_order(memory, table->count), table->lookups};
    memcpy(lookup->columns, columns, size);
    for (int key = count; key--;)
        sort_rows_by_integer(memory, lookup->rows, table->count, table->cells[columns[key]]);
    return table->lookups = lookup;
}

static bool comes_before(const void *context, size_t place)
{
    const struct search *search = context;
    for (int key = 0; key < search->length; key++) {
        int64_t cell = search->table->cells[search->lookup->columns[key]][search->lookup->rows[place]];
        if (cell != search->key[key])
            return cell < search->key[key];
    }
    return search->or_equal;
}

size_t rows_before(const struct stored_table *table, const struct lookup *lookup, const int64_t *key, int length,
                   bool or_equal)
{
    return count_passing(table->count, comes_before, &(struct search){table, lookup, key, length, or_equal});
}

/* Values that the sample holds once stand for many that it missed. */
double distinct_values(struct memory *memory, const struct stored_table *table, int column)
{
    struct key_map seen = {.memory = memory};
    size_t sampled = MIN(table->count, SAMPLED_ROWS), singles = 0;
    for (size_t i = 0; i < sampled; i++) {
        size_t row = sampled == table->count ? i : hash_mix(i, 1) % table->count;
        uint32_t *repeats = key_map_at(&seen, (uint64_t)table->cells[column][row]);
        singles += (size_t)(*repeats == KEY_ABSENT) - (*repeats == 0);
        ++*repeats;
    }
    double share = (double)singles / (double)MAX(sampled, 1);
    double distinct = (double)seen.count + (double)(table->count - sampled) * share * share;
    key_map_free(&seen);
    return MAX(distinct, 1);
}
