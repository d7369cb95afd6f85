/*
 * For each TABLE(name, ...) of schemas/:
 *
 *   TABLE_name          its number
 *   struct name_table   `count`, one array for each column, and `any` for the functions of table.h
 *   struct name_row     one row's values; a member that an initialiser leaves out is 0, which for a REF is a row
 *   name_add(table, row)   appends, and returns the new row's number
 */
#ifndef MODEL_TABLES_H
#define MODEL_TABLES_H

#include "analyse/model/strings.h"
#include "analyse/model/table.h"
#include "schemas/advice.h"
#include "schemas/codes.h"
#include "schemas/kernels.h"
#include "schemas/memory_use.h"
#include "schemas/page.h"
#include "schemas/path.h"
#include "schemas/serving.h"

#define I64(name, ...) COLUMN(int64_t, name)
#define F64(name, ...) COLUMN(double, name)
#define U32(name, ...) COLUMN(uint32_t, name)
#define U8(name, ...) COLUMN(uint8_t, name)
#define STR(name, ...) COLUMN(string_id, name)
#define REF(name, table, ...) COLUMN(row_id, name)

#define TABLE(name, purpose, columns) TABLE_##name,
enum table_id {
#include "schemas/tables.def"
    TABLE_COUNT
};
#undef TABLE

#define COLUMN(type, name) type *name;
#define TABLE(name, purpose, columns) \
    struct name##_table {             \
        union {                       \
            struct table any;         \
            row_id count;             \
        };                            \
        columns                       \
    };
#include "schemas/tables.def"
#undef TABLE
#undef COLUMN

#define COLUMN(type, name) type name;
#define TABLE(name, purpose, columns) \
    struct name##_row {               \
        columns                       \
    };
#include "schemas/tables.def"
#undef TABLE
#undef COLUMN

#define COLUMN(type, name) table->name[added] = row.name;
#define TABLE(name, purpose, columns)                                                  \
    static inline row_id name##_add(struct name##_table *table, struct name##_row row) \
    {                                                                                  \
        row_id added = table_add_row(&table->any);                                     \
        columns return added;                                                          \
    }
#include "schemas/tables.def"
#undef TABLE
#undef COLUMN

#undef I64
#undef F64
#undef U32
#undef U8
#undef STR
#undef REF

extern const struct table_schema TABLE_SCHEMAS[TABLE_COUNT];

/* A name that schemas/ lacks is a mistake in the program, and aborts it with a message. */
enum table_id table_named(const char *name, size_t length);
size_t column_named(enum table_id table, const char *name, size_t length);
/* The column that a path of schemas/view.h ends in, such as kernel.tensors.input_shapes. */
const struct column_schema *column_at_path(enum table_id table, const char *path, size_t length);

struct table_set {
    bool has[TABLE_COUNT];
};

/* Takes names parted by spaces, or NULL. */
void table_set_add(struct table_set *set, const char *names);

/* The first of its tables from this one on, or TABLE_COUNT. */
static inline size_t table_set_next(const struct table_set *set, size_t from)
{
    const bool *found = memchr(set->has + from, true, TABLE_COUNT - from);
    return found ? (size_t)(found - set->has) : TABLE_COUNT;
}

#endif
