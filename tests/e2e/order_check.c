/*
 * Stands in for table_trim in the plan, which calls that on each table that a pass has written. It says on stderr, for
 * each column with more than one row, whether it is flagged as sorted and whether it is.
 */
#include "analyse/model/table.h"

#include <stdio.h>

void check_order_and_trim(struct table *table);

static bool falls(enum column_type type, const void *values, row_id row)
{
    switch (type) {
    case COLUMN_I64:
        return ((const int64_t *)values)[row] < ((const int64_t *)values)[row - 1];
    case COLUMN_F64:
        return !(((const double *)values)[row] >= ((const double *)values)[row - 1]);
    case COLUMN_U8:
        return ((const uint8_t *)values)[row] < ((const uint8_t *)values)[row - 1];
    default:
        return ((const uint32_t *)values)[row] < ((const uint32_t *)values)[row - 1];
    }
}

void check_order_and_trim(struct table *table)
{
    for (size_t i = 0; table->count > 1 && table->schema->columns[i].name; i++) {
        const struct column_schema *column = &table->schema->columns[i];
        row_id row = 1;
        while (row < table->count && !falls(column->type, table_column(table, i), row))
            row++;
        fprintf(stderr, "order: %s.%s %s %s\n", table->schema->name, column->name,
                column->is_sorted ? "flagged" : "unflagged", row == table->count ? "ascends" : "falls");
    }
    table_trim(table);
}
