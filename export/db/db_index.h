/* The entries of an index: some integer columns of a table, and the rowid, in ascending order. */
#ifndef EXPORT_DB_DB_INDEX_H
#define EXPORT_DB_DB_INDEX_H

#include "export/db/db_rows.h"

#define MOST_INDEX_COLUMNS 4

struct db_index {
    struct memory *memory;
    struct btree_run run;
    size_t column_count, columns[MOST_INDEX_COLUMNS];
    int64_t *values[MOST_INDEX_COLUMNS]; /* by rowid, from 1 */
    row_id *order;
};

/* Takes the view that declares the index. */
void db_index_begin(struct db_index *index, struct memory *memory, const struct db_view *view);
/* Takes the table's runs, in order. */
void db_index_add(struct db_index *index, const struct db_rows *rows);
/* After this its run can be placed. */
void db_index_sort(struct db_index *index);
/* Also takes one that is all zero. */
void db_index_free(struct db_index *index);

#endif
