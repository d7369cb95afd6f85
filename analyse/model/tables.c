#include "analyse/model/tables.h"

#include "schemas/accounting.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Columns list only the members that they need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define I64(name, ...) {#name, COLUMN_I64, 0, __VA_ARGS__},
#define F64(name, ...) {#name, COLUMN_F64, 0, __VA_ARGS__},
#define U32(name, ...) {#name, COLUMN_U32, 0, __VA_ARGS__},
#define U8(name, ...) {#name, COLUMN_U8, 0, __VA_ARGS__},
#define STR(name, ...) {#name, COLUMN_STR, 0, __VA_ARGS__},
#define REF(name, table, ...) {#name, COLUMN_REF, TABLE_##table, __VA_ARGS__},
#define TABLE(name, purpose, columns) {#name, purpose, (const struct column_schema[]){columns{0}}},
const struct table_schema TABLE_SCHEMAS[TABLE_COUNT] = {
#include "schemas/tables.def"
};

static bool is_named(const char *candidate, const char *name, size_t length)
{
    return candidate[0] == name[0] && strncmp(candidate, name, length) == 0 && !candidate[length];
}

/* Each rank's plan names thousands of tables. A slot holds a table's number from 1, and most stay empty. */
static uint16_t name_slots[4 * TABLE_COUNT];

static size_t first_slot(const char *name, size_t length)
{
    return hash_bytes(name, length) % COUNT_OF(name_slots);
}

static void fill_name_slots(void)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        size_t slot = first_slot(TABLE_SCHEMAS[table].name, strlen(TABLE_SCHEMAS[table].name));
        while (name_slots[slot])
            slot = (slot + 1) % COUNT_OF(name_slots);
        name_slots[slot] = (uint16_t)(table + 1);
    }
}

enum table_id table_named(const char *name, size_t length)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_name_slots);
    for (size_t slot = first_slot(name, length); name_slots[slot]; slot = (slot + 1) % COUNT_OF(name_slots))
        if (is_named(TABLE_SCHEMAS[name_slots[slot] - 1].name, name, length))
            return (enum table_id)(name_slots[slot] - 1);
    fprintf(stderr, "internal error: there is no table %.*s\n", (int)length, name);
    abort();
}

size_t column_named(enum table_id table, const char *name, size_t length)
{
    for (size_t column = 0; TABLE_SCHEMAS[table].columns[column].name; column++)
        if (is_named(TABLE_SCHEMAS[table].columns[column].name, name, length))
            return column;
    fprintf(stderr, "internal error: the table %s has no column %.*s\n", TABLE_SCHEMAS[table].name, (int)length, name);
    abort();
}

const struct column_schema *column_at_path(enum table_id table, const char *path, size_t length)
{
    const char *dot = memchr(path, '.', length);
    size_t first = dot ? (size_t)(dot - path) : length;
    const struct column_schema *column = &TABLE_SCHEMAS[table].columns[column_named(table, path, first)];
    return dot ? column_at_path((enum table_id)column->target, dot + 1, length - first - 1) : column;
}

void table_set_add(struct table_set *set, const char *names)
{
    while (names && *(names += strspn(names, " "))) {
        size_t length = strcspn(names, " ");
        set->has[table_named(names, length)] = true;
        names += length;
    }
}
