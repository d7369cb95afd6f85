/*
 * Rows of a table as few bytes, with their texts. The bytes do not depend on string ids, and give back every bit.
 * docs/stored-formats.md has the layout.
 */
#ifndef MODEL_PACKED_TABLE_H
#define MODEL_PACKED_TABLE_H

#include "analyse/base/buffer.h"
#include "analyse/model/strings.h"
#include "analyse/model/table.h"

/* It points into bytes that someone else owns. */
struct packed_table {
    const struct table_schema *schema;
    row_id count;
    const char *columns;
};

/* Appends the listed rows, or with NULL the first `count`. */
void table_pack(const struct table *table, const struct strings *strings, const row_id *rows, row_id count,
                struct buffer *out);

/* Finds the table that begins at `*next`, and moves that behind it. Fails if it does not fit before `end`. */
bool packed_table_open(struct packed_table *packed, const struct table_schema *schema, const char **next,
                       const char *end);

/* Sets the rows from `first` on, in each column that the table has. Damaged bytes give wrong values, and no worse. */
void table_unpack(const struct packed_table *packed, struct strings *strings, struct table *table, row_id first);

#endif
