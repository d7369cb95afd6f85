/* The rows that a view selects, a batch at a time. Bound rows are constant, so threads may share them. */
#ifndef EXPORT_CORE_ROWS_H
#define EXPORT_CORE_ROWS_H

#include "export/core/value.h"

#define MOST_TESTS 3

struct rows {
    const struct profile *profile;
    row_id total; /* before the tests; 0 if the view is switched off */
    struct value tests[MOST_TESTS];
    bool negated[MOST_TESTS];
    size_t test_count;
    struct value time;
    bool (*keeps_time)(const struct profile *profile, int64_t time); /* NULL if every time is kept */
};

/* Returns false, and declares nothing, if the traits switch the view off. */
bool selection_declare(const struct row_filter *selection, unsigned traits, struct table_set *reads);
struct rows rows_bind(const struct profile *profile, const struct row_filter *selection);

/* Lists the selected ones among the BATCH_ROWS rows from `first` on, and returns how many they are. */
size_t rows_batch(const struct rows *rows, size_t first, row_id out[BATCH_ROWS]);
/* Whether a row is selected at all or, given a value, one in which that is present. */
bool rows_exist(const struct rows *rows, const struct value *with);

#endif
