/* The rows of a view as a run of a table's b-tree: selected, with their strings numbered, and in the order of their
 * key. */
#ifndef EXPORT_DB_DB_ROWS_H
#define EXPORT_DB_DB_ROWS_H

#include "export/db/db_column.h"
#include "export/db/string_ids.h"

struct db_rows {
    struct btree_run run;
    struct profile profile; /* a copy, because the rows outlast the step that binds them */
    const struct enumerator *enumeration;
    struct db_column *columns;
    size_t column_count;
    const uint32_t *string_ids;
    row_id *order; /* NULL if it is every row, as they are */
    int64_t *keys; /* in step with it; NULL if the rowids count up from the first */
    int64_t first_rowid;
};

/* Takes a view that is switched on. Fails, with only the cause, if two rows have one key. Free them in any case. */
bool db_rows_bind(struct db_rows *rows, const struct profile *profile, const struct db_view *view,
                  struct string_ids *ids, int64_t first_rowid, struct error *error);
/* Copies a column that holds integers. */
void db_rows_copy(const struct db_rows *rows, size_t column, int64_t *out);
void db_rows_free(struct db_rows *rows);

#endif
