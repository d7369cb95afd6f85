#include "analyse/model/table.h"

#define MOST_ROWS (NO_ROW - 1)

size_t column_width(enum column_type type)
{
    return type == COLUMN_I64 || type == COLUMN_F64 ? 8 : type == COLUMN_U8 ? 1 : 4;
}

/* The pointers have their columns' types in the typed structs, so they are moved as bytes. */
void *table_column(const struct table *table, size_t column)
{
    void *values;
    memcpy(&values, (const char *)(table + 1) + column * sizeof values, sizeof values);
    return values;
}

static void set_column(struct table *table, size_t column, void *values)
{
    memcpy((char *)(table + 1) + column * sizeof values, &values, sizeof values);
}

static size_t head_size(const struct table_schema *schema)
{
    size_t columns = 0;
    while (schema->columns[columns].name)
        columns++;
    return sizeof(struct table) + columns * sizeof(void *);
}

struct table *table_create(struct memory *memory, const struct table_schema *schema)
{
    struct table *table = memory_alloc(memory, head_size(schema), 1);
    table->schema = schema;
    table->memory = memory;
    return table;
}

void table_clear(struct table *table)
{
    for (size_t column = 0; table->schema->columns[column].name; column++) {
        memory_free(table->memory, table_column(table, column));
        set_column(table, column, NULL);
    }
    table->count = table->capacity = 0;
}

void table_destroy(struct table *table)
{
    table_clear(table);
    memory_free(table->memory, table);
}

static void set_capacity(struct table *table, size_t rows)
{
    for (size_t column = 0; table->schema->columns[column].name; column++) {
        size_t width = column_width(table->schema->columns[column].type);
        set_column(table, column, memory_reserve(table->memory, table_column(table, column), rows, width));
    }
    table->capacity = (row_id)rows;
}

void table_reserve(struct table *table, size_t rows)
{
    if (rows <= table->capacity)
        return;
    if (table->count == MOST_ROWS)
        memory_exhausted(table->memory, "a table has outgrown 4,294,967,294 rows");
    set_capacity(table, MIN(rows, MOST_ROWS));
}

void table_set_count(struct table *table, size_t rows)
{
    if (rows > MOST_ROWS)
        memory_exhausted(table->memory, "a table has outgrown 4,294,967,294 rows");
    table_reserve(table, rows);
    table->count = (row_id)rows;
}

void table_resize(struct table *table, size_t rows)
{
    size_t first = table->count;
    table_set_count(table, rows);
    for (size_t column = 0; first < rows && table->schema->columns[column].name; column++) {
        size_t width = column_width(table->schema->columns[column].type);
        memset((char *)table_column(table, column) + first * width, 0, (rows - first) * width);
    }
}

void table_trim(struct table *table)
{
    if (table->capacity - table->count > 4096)
        set_capacity(table, table->count);
}

#define GATHER(type)                   \
    for (size_t i = 0; i < count; i++) \
    memcpy((type *)to + i, (const type *)from + rows[i], sizeof(type))

static void gather(void *restrict to, const void *restrict from, size_t width, const row_id *rows, size_t count)
{
    if (width == 8)
        GATHER(uint64_t);
    else if (width == 4)
        GATHER(uint32_t);
    else
        GATHER(uint8_t);
}

void table_select(struct table *table, const row_id *rows, size_t count)
{
    /* Each column's old array takes the next column of its width, while it is still in the cache. */
    void *spare[9] = {0};
    size_t capacity = MAX(count, table->capacity);
    table_reserve(table, capacity);
    for (size_t column = 0; table->schema->columns[column].name; column++) {
        size_t width = column_width(table->schema->columns[column].type);
        void *from = table_column(table, column);
        void *to = spare[width] ? spare[width] : memory_reserve(table->memory, NULL, capacity, width);
        gather(to, from, width, rows, count);
        set_column(table, column, to);
        spare[width] = from;
    }
    for (size_t width = 0; width < COUNT_OF(spare); width++)
        memory_free(table->memory, spare[width]);
    table->count = (row_id)count;
}

void table_append(struct table *table, const struct table *more)
{
    size_t first = table->count;
    table_set_count(table, first + more->count);
    for (size_t column = 0; more->count && table->schema->columns[column].name; column++) {
        size_t width = column_width(table->schema->columns[column].type);
        memcpy((char *)table_column(table, column) + first * width, table_column(more, column), more->count * width);
    }
}

struct table *table_slice(const struct table *table, row_id first, row_id count)
{
    struct table *slice = table_create(table->memory, table->schema);
    slice->count = count;
    for (size_t column = 0; count && table->schema->columns[column].name; column++)
        set_column(slice, column,
                   (char *)table_column(table, column) + first * column_width(table->schema->columns[column].type));
    return slice;
}

static size_t column_room(const struct table_schema *schema, size_t column, row_id count, uint64_t columns)
{
    bool is_there = columns >> MIN(column, 63) & 1;
    return is_there ? (count * column_width(schema->columns[column].type) + 7) / 8 * 8 : 0;
}

size_t table_room(const struct table_schema *schema, row_id count, uint64_t columns)
{
    size_t bytes = head_size(schema);
    for (size_t column = 0; schema->columns[column].name; column++)
        bytes += column_room(schema, column, count, columns);
    return bytes;
}

struct table *table_within(void *room, struct memory *memory, const struct table_schema *schema, row_id count,
                           uint64_t columns)
{
    struct table *table = room;
    *table = (struct table){count, count, schema, memory};
    char *values = (char *)room + head_size(schema);
    for (size_t column = 0; schema->columns[column].name; column++) {
        size_t bytes = column_room(schema, column, count, columns);
        set_column(table, column, bytes ? values : NULL);
        values += bytes;
    }
    return table;
}

struct table *table_window(const struct table *table, row_id first, row_id count)
{
    struct table *window = table_slice(table, first, count);
    window->count = 0;
    window->capacity = count;
    return window;
}

row_id *no_rows(struct memory *memory, size_t count)
{
    row_id *rows = RESERVE(memory, row_id, count);
    fill_with_no_row(rows, count);
    return rows;
}

void fill_with_no_row(row_id *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i] = NO_ROW;
}
