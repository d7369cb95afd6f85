#include "export/db/db_source.h"

#include <assert.h>
#include <stdlib.h>

enum storage { STORE_INTEGER, STORE_STRING_ID, STORE_REAL, STORE_TEXT, STORE_DIGITS };

struct db_column {
    int64_t batch[BATCH_ROWS];
    enum storage storage;
    struct value value;
    double scale;
    int64_t stand_in; /* as it is stored, or NO_INTEGER */
    string_id stand_in_text;
    char digits[NUMBER_ROOM];
};

struct db_source {
    sqlite3_vtab_cursor cursor; /* first, so that the cursor is the source */
    size_t position, batch_count, next_row, column_count;
    sqlite3_vtab table;
    struct memory *memory;
    struct rows rows;
    uint32_t *ids; /* by pool id, the database's id plus 1 */
    size_t id_capacity;
    string_id *numbered;
    size_t numbered_count, numbered_capacity;
    struct db_column columns[MOST_DB_COLUMNS];
};

static int64_t number_new_string(struct db_source *source, string_id string)
{
    size_t old_capacity = source->id_capacity;
    source->ids = memory_grow(source->memory, source->ids, &source->id_capacity, (size_t)string + 1, sizeof(uint32_t));
    memset(source->ids + old_capacity, 0, (source->id_capacity - old_capacity) * sizeof(uint32_t));
    source->numbered = memory_grow(source->memory, source->numbered, &source->numbered_capacity,
                                   source->numbered_count + 1, sizeof(string_id));
    source->numbered[source->numbered_count++] = string;
    source->ids[string] = (uint32_t)source->numbered_count;
    return source->ids[string] - 1;
}

static void fetch_column(struct db_source *source, struct db_column *column, const row_id *rows, size_t count)
{
    int64_t *batch = column->batch;
    value_fetch(&column->value, rows, count, batch);
    if (column->stand_in_text != NO_STRING)
        for (size_t i = 0; i < count; i++)
            batch[i] = batch[i] == NO_INTEGER ? column->stand_in_text : batch[i];
    for (size_t i = 0; column->storage == STORE_STRING_ID && i < count; i++) {
        if (batch[i] == NO_INTEGER)
            continue;
        string_id string = (string_id)batch[i];
        bool known = string < source->id_capacity && source->ids[string];
        batch[i] = known ? source->ids[string] - 1 : number_new_string(source, string);
    }
}

static void fetch_batch(struct db_source *source)
{
    row_id rows[BATCH_ROWS];
    source->position = source->batch_count = 0;
    for (; !source->batch_count && source->next_row < source->rows.total; source->next_row += BATCH_ROWS)
        source->batch_count = rows_batch(&source->rows, source->next_row, rows);
    for (size_t i = 0; i < source->column_count; i++)
        fetch_column(source, &source->columns[i], rows, source->batch_count);
}

static int connect_source(sqlite3 *db, void *context, int count, const char *const *arguments, sqlite3_vtab **table,
                          char **message)
{
    (void)count, (void)arguments, (void)message;
    struct db_source *source = context;
    struct buffer sql = {.memory = source->memory};
    for (int i = 0; i < MOST_DB_COLUMNS; i++) {
        buffer_add_text(&sql, i ? ",c" : "CREATE TABLE source(c");
        buffer_add_integer(&sql, i);
    }
    buffer_add_text(&sql, ")");
    int status = sqlite3_declare_vtab(db, buffer_text(&sql));
    buffer_free(&sql);
    *table = &source->table;
    return status;
}

static int plan_scan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int disconnect_source(sqlite3_vtab *table)
{
    (void)table;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    *cursor = (sqlite3_vtab_cursor *)((char *)table - offsetof(struct db_source, table));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    (void)cursor;
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *cursor, int plan, const char *name, int count, sqlite3_value **values)
{
    (void)plan, (void)name, (void)count, (void)values;
    struct db_source *source = (struct db_source *)cursor;
    source->next_row = 0;
    fetch_batch(source);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *cursor)
{
    struct db_source *source = (struct db_source *)cursor;
    if (++source->position == source->batch_count)
        fetch_batch(source);
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *cursor)
{
    return !((const struct db_source *)cursor)->batch_count;
}

/* A column that gets no result is NULL. */
__attribute__((noinline)) static void give_other(const struct db_source *source, struct db_column *column, int64_t bits,
                                                 sqlite3_context *result)
{
    if (bits == NO_INTEGER) {
        if (column->stand_in != NO_INTEGER)
            sqlite3_result_int64(result, column->stand_in);
    } else if (column->storage == STORE_REAL) {
        sqlite3_result_double(result,
                              (column->value.type == VALUE_REAL ? real_of(bits) : (double)bits) / column->scale);
    } else if (column->storage == STORE_DIGITS) {
        int length = (int)(put_integer(column->digits, bits) - column->digits);
        sqlite3_result_text(result, column->digits, length, SQLITE_STATIC);
    } else {
        const struct string *string = strings_get(source->rows.profile->strings, (string_id)bits);
        sqlite3_result_text64(result, string->text[SPELL_PLAIN], string->length[SPELL_PLAIN], SQLITE_STATIC,
                              SQLITE_UTF8);
    }
}

/* This runs for every cell, and most hold an integer. */
static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int number)
{
    struct db_source *source = (struct db_source *)cursor;
    struct db_column *column = &source->columns[number];
    int64_t bits = column->batch[source->position];
    if (bits != NO_INTEGER && column->storage <= STORE_STRING_ID)
        sqlite3_result_int64(result, bits);
    else
        give_other(source, column, bits, result);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    const struct db_source *source = (const struct db_source *)cursor;
    *id = (sqlite3_int64)source->next_row + (sqlite3_int64)source->position;
    return SQLITE_OK;
}

static const sqlite3_module MODULE = {.xConnect = connect_source,
                                      .xBestIndex = plan_scan,
                                      .xDisconnect = disconnect_source,
                                      .xOpen = open_cursor,
                                      .xClose = close_cursor,
                                      .xFilter = rewind_cursor,
                                      .xNext = advance,
                                      .xEof = is_at_end,
                                      .xColumn = give_column,
                                      .xRowid = give_row_id};

struct db_source *db_source_create(sqlite3 *db, struct memory *memory)
{
    struct db_source *source = ALLOCATE(memory, struct db_source, 1);
    source->memory = memory;
    if (sqlite3_create_module(db, "source", &MODULE, source) == SQLITE_OK)
        return source;
    memory_free(memory, source);
    return NULL;
}

void db_source_free(struct db_source *source)
{
    if (!source)
        return;
    memory_free(source->memory, source->ids);
    memory_free(source->memory, source->numbered);
    memory_free(source->memory, source);
}

static void set_column(struct db_column *column, const struct profile *profile, struct value value, const char *absent)
{
    column->value = value;
    column->scale = value.format == AS_US     ? 1e3
                    : value.format == AS_KB   ? 1024
                    : value.format == AS_MB   ? 1048576
                    : value.format == AS_GIGA ? 1e-9
                                              : 1;
    if (value.type == VALUE_STRING)
        column->storage = value.format == AS_TEXT ? STORE_TEXT : STORE_STRING_ID;
    else if (value.type == VALUE_REAL || column->scale != 1)
        column->storage = STORE_REAL;
    else
        column->storage = value.format == AS_TEXT ? STORE_DIGITS : STORE_INTEGER;

    char *end = NULL;
    int64_t number = absent ? strtoll(absent, &end, 10) : NO_INTEGER;
    bool is_text = absent && (end == absent || *end);
    column->stand_in = is_text ? NO_INTEGER : number;
    column->stand_in_text = is_text ? intern(profile, absent) : NO_STRING;
}

/* SQLite makes a constant itself faster than it asks for it. */
static bool add_constant(struct buffer *list, const struct db_column *column)
{
    int64_t constant = column->value.left.constant;
    if (!value_is_constant(&column->value) || column->stand_in_text != NO_STRING ||
        (constant != NO_INTEGER && column->storage != STORE_INTEGER))
        return false;
    constant = constant == NO_INTEGER ? column->stand_in : constant;
    if (constant == NO_INTEGER)
        buffer_add_text(list, "NULL");
    else
        buffer_add_integer(list, constant);
    return true;
}

void db_source_show(struct db_source *source, const struct db_view *view, const struct rows *rows, struct buffer *list)
{
    source->rows = *rows;
    source->column_count = 0;
    for (const struct cell *cell = view->cells; cell->name; cell++) {
        assert(source->column_count < MOST_DB_COLUMNS);
        struct db_column *column = &source->columns[source->column_count];
        set_column(column, rows->profile, cell_bind(rows->profile, view->rows.table, cell), cell->absent);
        buffer_add_text(list, cell == view->cells ? "" : ",");
        if (!add_constant(list, column)) {
            buffer_add_text(list, "c");
            buffer_add_unsigned(list, source->column_count++);
        }
    }
}

bool db_source_show_strings(struct db_source *source, const struct profile *profile)
{
    source->rows = (struct rows){.profile = profile, .total = (row_id)source->numbered_count};
    source->column_count = 2;
    struct value text = {.left = {.source = FROM_COLUMN, .column = source->numbered, .column_type = COLUMN_STR},
                         .type = VALUE_STRING,
                         .format = AS_TEXT};
    set_column(&source->columns[0], profile, value_bind(profile, NULL, "#"), NULL);
    set_column(&source->columns[1], profile, text, NULL);
    return source->numbered_count;
}
