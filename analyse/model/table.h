/*
 * A table of typed, fixed-width columns, each an array of its own in the memory budget. This is the untyped view;
 * tables.h makes a struct with named columns for each table of schemas/.
 */
#ifndef MODEL_TABLE_H
#define MODEL_TABLE_H

#include "analyse/base/memory.h"
#include "schemas/enumerations.h"

#include <math.h>

typedef uint32_t row_id;

/* How each type of column says "no value". Strings have NO_STRING; U32 and U8 columns always have a value. */
#define NO_ROW ((row_id)UINT32_MAX)
#define NO_INTEGER INT64_MIN
#define NO_REAL ((double)NAN)
/* The vendor's own "none" for 32-bit ids, which its outputs print as a number. */
#define NO_ID UINT32_MAX

enum column_type { COLUMN_I64, COLUMN_F64, COLUMN_U32, COLUMN_U8, COLUMN_STR, COLUMN_REF };

struct column_schema {
    const char *name; /* NULL ends the list */
    enum column_type type;
    int target; /* of a REF column: the table whose rows it holds */
    const char *doc;
    const char *unit;               /* such as ns, bytes or GB/s; NULL for ids, counts and texts */
    bool is_sorted;                 /* the rows are in ascending order of it */
    const struct enumerator *names; /* of its values */
};

struct table_schema {
    const char *name, *purpose;
    const struct column_schema *columns;
};

/* One pointer per column follows this head. */
struct table {
    row_id count, capacity;
    const struct table_schema *schema;
    struct memory *memory;
};

struct table *table_create(struct memory *memory, const struct table_schema *schema);
/* Gives the columns back to the budget, and leaves the table empty. */
void table_clear(struct table *table);
void table_destroy(struct table *table);

/* Makes room for this many rows in all. Growing moves the columns. */
void table_reserve(struct table *table, size_t rows);
/* Sets the number of rows. Added rows hold zeros. */
void table_resize(struct table *table, size_t rows);
/* The same for a caller who sets every column of the added rows. */
void table_set_count(struct table *table, size_t rows);
/* Gives back the room beyond the last row. */
void table_trim(struct table *table);

static inline row_id table_add_row(struct table *table)
{
    if (table->count == table->capacity)
        table_reserve(table, MAX(2 * (size_t)table->capacity, 64));
    return table->count++;
}

size_t column_width(enum column_type type);
void *table_column(const struct table *table, size_t column);
/* Keeps the listed rows, in that order. REF columns that point at this table are not adjusted. */
void table_select(struct table *table, const row_id *rows, size_t count);
/* Adds all rows of another table of the same schema. */
void table_append(struct table *table, const struct table *more);
/* Some rows of a table, read-only and not copied. The caller frees it with memory_free. */
struct table *table_slice(const struct table *table, row_id first, row_id count);

/* Bit n stands for column n. */
#define EVERY_COLUMN UINT64_MAX
/* A table of fixed size in one piece of the caller's, which has table_room bytes. The other columns are NULL. */
struct table *table_within(void *room, struct memory *memory, const struct table_schema *schema, row_id count,
                           uint64_t columns);
size_t table_room(const struct table_schema *schema, row_id count, uint64_t columns);
/* The same as an empty table, so that a thread can set those rows by adding at most `count` to it. */
struct table *table_window(const struct table *table, row_id first, row_id count);

/* An array of NO_ROW, which the caller frees; and the same for a column. */
row_id *no_rows(struct memory *memory, size_t count);
void fill_with_no_row(row_id *rows, size_t count);

/* A sum in which either term may be NO_INTEGER, and which stops at the largest value on damaged input. */
static inline int64_t add_durations(int64_t sum, int64_t more)
{
    if (sum == NO_INTEGER || more == NO_INTEGER)
        return MAX(sum, more);
    return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}

#endif
