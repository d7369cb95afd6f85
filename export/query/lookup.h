/* The rows of a stored table in the order of some columns, sorted when first asked for. The store owns them. */
#ifndef EXPORT_QUERY_LOOKUP_H
#define EXPORT_QUERY_LOOKUP_H

#include "export/query/store.h"

#define MOST_KEYS 8

struct lookup {
    int columns[MOST_KEYS], column_count;
    row_id *rows;
    struct lookup *next;
};

const struct lookup *lookup_for(struct memory *memory, struct stored_table *table, const int *columns, int count);
/* How many rows come before a key of the first `length` columns; with `or_equal`, also those that have it. */
size_t rows_before(const struct stored_table *table, const struct lookup *lookup, const int64_t *key, int length,
                   bool or_equal);
/* A guess from a sample, and at least 1. */
double distinct_values(struct memory *memory, const struct stored_table *table, int column);

#endif
