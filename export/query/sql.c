#include "export/query/sql.h"

#include "analyse/base/buffer.h"
#include "export/core/value.h"
#include "export/query/percentile.h"
#include "export/query/scan_plan.h"

#define ONLY_READS "query only reads: give it one SELECT"

/* The budget owns it. */
struct virtual_table {
    sqlite3_vtab base;
    struct sql *sql;
    struct stored_table *stored;
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct scan scan;
};

static int connect_table(sqlite3 *db, void *context, int count, const char *const *arguments, sqlite3_vtab **base,
                         char **message)
{
    (void)count, (void)arguments, (void)message;
    static const char *const TYPES[] = {[FLAT_INTEGER] = " INTEGER", [FLAT_REAL] = " REAL", [FLAT_TEXT] = " TEXT"};
    struct virtual_table *table = context;
    struct buffer schema = {.memory = table->sql->store->memory};
    for (const struct flat_column *column = table->stored->flat->columns; column->name; column++) {
        buffer_add_text(&schema, schema.length ? ", " : "CREATE TABLE flat(");
        buffer_add_text(&schema, column->name);
        buffer_add_text(&schema, TYPES[column->type]);
    }
    buffer_add_text(&schema, ")");
    int status = sqlite3_declare_vtab(db, buffer_text(&schema));
    buffer_free(&schema);
    *base = &table->base;
    return status;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct virtual_table *table = (const struct virtual_table *)base;
    if (table->sql->store->is_finished)
        return plan_scan(table->sql->store, table->stored, info);
    table->stored->is_wanted = true;
    table->stored->wanted_columns |= info->colUsed;
    for (int i = 0; i < info->nConstraint; i++)
        table->sql->compares_rank |= info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
                                     info->aConstraint[i].iColumn >= 0 &&
                                     table->stored->flat->columns[info->aConstraint[i].iColumn].reading == READ_RANK;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    (void)base;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
    (void)base;
    struct cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct cursor){0};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *cursor)
{
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int rewind_cursor(sqlite3_vtab_cursor *base, int number, const char *plan, int count, sqlite3_value **values)
{
    (void)number, (void)count;
    const struct virtual_table *table = (const struct virtual_table *)base->pVtab;
    ((struct cursor *)base)->scan = start_scan(table->sql->store, table->stored, plan, values);
    return SQLITE_OK;
}

static int advance(sqlite3_vtab_cursor *base)
{
    ((struct cursor *)base)->scan.next++;
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct scan *scan = &((const struct cursor *)base)->scan;
    return scan->next >= scan->end;
}

static size_t row_under(const sqlite3_vtab_cursor *base)
{
    const struct scan *scan = &((const struct cursor *)base)->scan;
    return scan->lookup ? scan->lookup->rows[scan->next] : scan->next;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)row_under(base);
    return SQLITE_OK;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct virtual_table *table = (const struct virtual_table *)base->pVtab;
    if (!table->stored->cells[column]) {
        sqlite3_result_error(result, "SQLite read a column that it had not announced; name it in the SELECT", -1);
        return SQLITE_ERROR;
    }
    int64_t cell = table->stored->cells[column][row_under(base)];
    enum flat_type type = table->stored->flat->columns[column].type;
    if (cell == NO_INTEGER) {
        sqlite3_result_null(result);
    } else if (type == FLAT_TEXT) {
        const struct byte_entry *text = table->sql->store->dictionary[cell];
        sqlite3_result_text64(result, text->key, text->length, SQLITE_STATIC, SQLITE_UTF8);
    } else if (type == FLAT_REAL) {
        sqlite3_result_double(result, real_of(cell));
    } else {
        sqlite3_result_int64(result, cell);
    }
    return SQLITE_OK;
}

/* Without xCreate, each module is a table of its own name. */
static const sqlite3_module MODULE = {.xConnect = connect_table,
                                      .xBestIndex = choose_plan,
                                      .xDisconnect = disconnect_table,
                                      .xOpen = open_cursor,
                                      .xClose = close_cursor,
                                      .xFilter = rewind_cursor,
                                      .xNext = advance,
                                      .xEof = is_at_end,
                                      .xColumn = give_cell,
                                      .xRowid = give_row_id};

/* Some pragmas act while they are prepared. Statements that write are refused afterwards. */
static int authorise(void *context, int action, const char *first, const char *second, const char *schema,
                     const char *trigger)
{
    (void)context, (void)schema, (void)trigger;
    if (action == SQLITE_PRAGMA)
        return sqlite3_stricmp(first, "table_info") == 0 ? SQLITE_OK : SQLITE_DENY;
    if (action == SQLITE_FUNCTION)
        return sqlite3_stricmp(second, "load_extension") && sqlite3_stricmp(second, "fts3_tokenizer") ? SQLITE_OK
                                                                                                      : SQLITE_DENY;
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

bool sql_open(struct sql *sql, struct store *store, const char *scratch, struct error *error)
{
    *sql = (struct sql){.store = store};
    int status = sqlite3_open_v2(":memory:", &sql->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    for (size_t i = 0; status == SQLITE_OK && i < store->table_count; i++) {
        struct virtual_table *table = ALLOCATE(store->memory, struct virtual_table, 1);
        *table = (struct virtual_table){.sql = sql, .stored = &store->tables[i]};
        status = sqlite3_create_module(sql->db, table->stored->flat->name, &MODULE, table);
    }
    if (status != SQLITE_OK || !add_percentiles(sql->db, store->memory))
        return error_set(error, "cannot start SQLite: %s", sqlite3_errmsg(sql->db));
    sqlite3_temp_directory = sqlite3_mprintf("%s", scratch);
    sqlite3_limit(sql->db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(sql->db, authorise, NULL);
    return true;
}

static bool is_last_statement(sqlite3 *db, const char *rest)
{
    sqlite3_stmt *next = NULL;
    while (*rest && sqlite3_prepare_v2(db, rest, -1, &next, &rest) == SQLITE_OK && !next)
        continue;
    bool is_last = !next && sqlite3_errcode(db) == SQLITE_OK;
    sqlite3_finalize(next);
    return is_last;
}

/* SQLite takes a misspelt "column" for a text, whose sum is 0, but never a `column`. Before 3.29 it has no switch. */
static bool misspells_column(sqlite3 *db, const char *text)
{
    char *strict = sqlite3_mprintf("%s", text);
    for (char *quote = strict; quote && (quote = strchr(quote, '"'));)
        *quote = '`';
    sqlite3_stmt *statement = NULL;
    bool misspells = sqlite3_prepare_v2(db, strict, -1, &statement, NULL) != SQLITE_OK &&
                     starts_with(sqlite3_errmsg(db), "no such column");
    sqlite3_finalize(statement);
    sqlite3_free(strict);
    return misspells;
}

bool sql_prepare(struct sql *sql, const char *text, struct error *error)
{
    const char *rest = "";
    sqlite3_finalize(sql->statement);
    sql->statement = NULL;
    int status =
        misspells_column(sql->db, text) ? SQLITE_ERROR : sqlite3_prepare_v2(sql->db, text, -1, &sql->statement, &rest);
    const char *cause = sqlite3_errmsg(sql->db);
    if (status != SQLITE_OK && status != SQLITE_AUTH) {
        bool lacks_name = starts_with(cause, "no such column") || starts_with(cause, "no such table");
        return error_set(error, "in the SQL: %s%s%s", cause,
                         lacks_name ? ". 'npuanalyse query' alone lists the tables and columns" : "",
                         lacks_name && strchr(text, '"') ? ", and a text goes in single quotes" : "");
    }
    return (sql->statement && sqlite3_stmt_readonly(sql->statement) && sqlite3_column_count(sql->statement) &&
            is_last_statement(sql->db, rest)) ||
           error_set(error, ONLY_READS);
}

void sql_close(struct sql *sql)
{
    sqlite3_finalize(sql->statement);
    sqlite3_close(sql->db);
    sqlite3_free(sqlite3_temp_directory);
    sqlite3_temp_directory = NULL;
}
