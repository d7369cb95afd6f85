#include "tests/unit/sqlite_judge.h"

#include "export/core/rows.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_COLUMNS 64

/* The file is `ours`, and the main database is SQLite's own. */
struct judge {
    sqlite3 *db;
    const struct profile *profile;
    bool objects;
};

static void object(struct judge *judge, const char *what, const char *detail)
{
    if (!judge->objects)
        fprintf(stderr, "%s: %s\n", what, detail);
    judge->objects = true;
}

static sqlite3_stmt *prepare(struct judge *judge, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(judge->db, sql, -1, &statement, NULL) != SQLITE_OK)
        object(judge, sql, sqlite3_errmsg(judge->db));
    sqlite3_free(sql);
    return statement;
}

static bool step(struct judge *judge, sqlite3_stmt *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        object(judge, sqlite3_sql(statement), sqlite3_errmsg(judge->db));
    return status == SQLITE_ROW;
}

/* Any row that it gives is a complaint. */
static void run(struct judge *judge, sqlite3_stmt *statement)
{
    while (step(judge, statement))
        object(judge, sqlite3_sql(statement), (const char *)sqlite3_column_text(statement, 0));
    sqlite3_finalize(statement);
}

static bool is_string_id(const struct value *value)
{
    return value->type == VALUE_STRING && value->format != AS_TEXT;
}

static void bind_value(sqlite3_stmt *insert, int number, const struct value *value, const char *absent, int64_t bits)
{
    const double scales[AS_METRICS] = {[AS_US] = 1e3, [AS_KB] = 1024, [AS_MB] = 1048576, [AS_GIGA] = 1e-9};
    double scale = scales[value->format];
    char *end = NULL, digits[32];
    long long stand_in = absent ? strtoll(absent, &end, 10) : 0;
    if (bits == NO_INTEGER && !absent) {
        sqlite3_bind_null(insert, number);
    } else if (bits == NO_INTEGER && end != absent && !*end) {
        sqlite3_bind_int64(insert, number, stand_in);
    } else if (bits == NO_INTEGER) {
        sqlite3_bind_text(insert, number, absent, -1, SQLITE_STATIC);
    } else if (value->type == VALUE_STRING) {
        const struct string *string = strings_get(value->profile->strings, (string_id)bits);
        sqlite3_bind_text(insert, number, string->text[SPELL_PLAIN], (int)string->length[SPELL_PLAIN], SQLITE_STATIC);
    } else if (value->type == VALUE_REAL || scale) {
        double real = value->type == VALUE_REAL ? real_of(bits) : (double)bits;
        sqlite3_bind_double(insert, number, scale ? real / scale : real);
    } else if (value->format == AS_TEXT) {
        sqlite3_bind_text(insert, number, digits, sprintf(digits, "%lld", (long long)bits), SQLITE_TRANSIENT);
    } else {
        sqlite3_bind_int64(insert, number, bits);
    }
}

static void load_rows(struct judge *judge, const struct db_view *view, const struct rows *rows)
{
    struct value values[MOST_COLUMNS];
    char *columns = NULL, *places = NULL;
    int count = 0;
    for (const struct cell *cell = view->cells; cell->name; cell++) {
        values[count] = cell_bind(judge->profile, view->rows.table, cell);
        const char *comma = count++ ? ", " : "";
        columns = sqlite3_mprintf("%z%s%s", columns, comma, cell->name);
        if (is_string_id(&values[count - 1]))
            places = sqlite3_mprintf("%z%sCASE typeof(?%d) WHEN 'text' THEN "
                                     "ifnull((SELECT id FROM ids WHERE value = ?%d), 'no id') ELSE ?%d END",
                                     places, comma, count, count, count);
        else
            places = sqlite3_mprintf("%z%s?%d", places, comma, count);
    }
    run(judge, prepare(judge, "CREATE TABLE IF NOT EXISTS main.%s (%z)", view->name, columns));
    sqlite3_stmt *insert = prepare(judge, "INSERT INTO main.%s VALUES (%z)", view->name, places);
    for (size_t first = 0; !judge->objects && first < rows->total; first += BATCH_ROWS) {
        row_id batch[BATCH_ROWS];
        for (size_t selected = rows_batch(rows, first, batch), i = 0; i < selected; i++) {
            for (int column = 0; column < count; column++) {
                int64_t bits;
                value_fetch(&values[column], &batch[i], 1, &bits);
                bind_value(insert, column + 1, &values[column], view->cells[column].absent, bits);
            }
            step(judge, insert);
            sqlite3_reset(insert);
        }
    }
    sqlite3_finalize(insert);
}

static bool has_table(const struct judge *judge, const char *database, const char *name)
{
    return sqlite3_table_column_metadata(judge->db, database, name, NULL, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

static void load_view(struct judge *judge, const struct db_view *view)
{
    if (view->enumeration) {
        run(judge,
            prepare(judge, "CREATE TABLE IF NOT EXISTS main.%s (id INTEGER PRIMARY KEY, name TEXT)", view->name));
        for (const struct enumerator *item = view->enumeration; item->name; item++)
            run(judge, prepare(judge, "INSERT INTO main.%s VALUES (%u, %Q)", view->name, item->value, item->name));
        return;
    }
    struct rows rows = rows_bind(judge->profile, &view->rows);
    if (view->even_if_empty || rows_exist(&rows, NULL))
        load_rows(judge, view, &rows);
    if (view->index.name && has_table(judge, "main", view->name))
        run(judge,
            prepare(judge, "CREATE INDEX main.%s ON %s (%s)", view->index.name, view->name, view->index.columns));
}

/* Which id a text gets is free, so they are taken from the file: each text once, and from 0 without a gap. */
static void load(struct judge *judge, const struct db_view *views)
{
    run(judge, prepare(judge, "CREATE TEMP TABLE ids (value TEXT PRIMARY KEY, id)"));
    bool has_strings = has_table(judge, "ours", "STRING_IDS");
    if (has_strings)
        run(judge, prepare(judge, "INSERT INTO ids SELECT value, id FROM ours.STRING_IDS"));
    for (const struct db_view *view = views; view->name; view++)
        if (condition_holds(view->rows.only, judge->profile->facts->traits))
            load_view(judge, view);
    if (!has_strings)
        return;
    run(judge, prepare(judge, "CREATE TABLE main.STRING_IDS (id INTEGER PRIMARY KEY, value TEXT)"));
    /* SQLite numbers new rows on from the last, which makes the ids count from 0. */
    run(judge, prepare(judge, "INSERT INTO main.STRING_IDS (id) VALUES (-1)"));
    run(judge, prepare(judge, "INSERT INTO main.STRING_IDS (value) SELECT value FROM ids ORDER BY id"));
    run(judge, prepare(judge, "DELETE FROM main.STRING_IDS WHERE id = -1"));
}

static bool same_value(sqlite3_stmt *a, sqlite3_stmt *b, int column)
{
    int type = sqlite3_column_type(a, column);
    if (type != sqlite3_column_type(b, column))
        return false;
    if (type == SQLITE_FLOAT)
        return sqlite3_column_double(a, column) == sqlite3_column_double(b, column);
    if (type != SQLITE_TEXT)
        return sqlite3_column_int64(a, column) == sqlite3_column_int64(b, column);
    int length = sqlite3_column_bytes(a, column);
    return length == sqlite3_column_bytes(b, column) &&
           memcmp(sqlite3_column_text(a, column), sqlite3_column_text(b, column), (size_t)length) == 0;
}

static void compare_table(struct judge *judge, const char *columns, const char *name)
{
    sqlite3_stmt *theirs = prepare(judge, "SELECT rowid, %s FROM main.%s ORDER BY rowid", columns, name);
    sqlite3_stmt *ours = prepare(judge, "SELECT rowid, %s FROM ours.%s ORDER BY rowid", columns, name);
    for (bool has_row = true; has_row && !judge->objects;) {
        has_row = step(judge, theirs);
        if (has_row != step(judge, ours))
            object(judge, name, "the numbers of rows differ");
        for (int column = 0; has_row && !judge->objects && column < sqlite3_column_count(ours); column++)
            if (!same_value(theirs, ours, column))
                object(judge, name,
                       memory_printf(judge->profile->memory, "%s of row %lld is %.200s, and should be %.200s",
                                     sqlite3_column_name(ours, column), sqlite3_column_int64(ours, 0),
                                     sqlite3_column_text(ours, column), sqlite3_column_text(theirs, column)));
    }
    sqlite3_finalize(theirs);
    sqlite3_finalize(ours);
}

static void compare(struct judge *judge)
{
    sqlite3_stmt *check = prepare(judge, "PRAGMA ours.integrity_check");
    if (!step(judge, check) || !text_equal((const char *)sqlite3_column_text(check, 0), "ok"))
        object(judge, "integrity_check", (const char *)sqlite3_column_text(check, 0));
    sqlite3_finalize(check);
    compare_table(judge, "type, name, tbl_name, sql", "sqlite_master");
    sqlite3_stmt *tables = prepare(judge, "SELECT name FROM main.sqlite_master WHERE type = 'table'");
    while (step(judge, tables))
        compare_table(judge, "*", (const char *)sqlite3_column_text(tables, 0));
    sqlite3_finalize(tables);
}

/* Empties some pages, thins out others, and splits yet others. */
static void change_tables(struct judge *judge, const char *database)
{
    sqlite3_stmt *tables =
        prepare(judge, "SELECT m.name, group_concat('\"' || c.name || '\"'), max(CASE c.pk WHEN 0 THEN c.name END)"
                       " FROM main.sqlite_master m, pragma_table_info(m.name, 'main') c"
                       " WHERE m.type = 'table' GROUP BY m.name");
    while (step(judge, tables)) {
        const unsigned char *name = sqlite3_column_text(tables, 0), *columns = sqlite3_column_text(tables, 1);
        const unsigned char *changed = sqlite3_column_text(tables, 2);
        run(judge, prepare(judge, "DELETE FROM %s.%s WHERE rowid %% 41 = 2 OR rowid / 500 %% 9 = 1", database, name));
        if (changed)
            run(judge, prepare(judge, "UPDATE %s.%s SET \"%w\" = hex(zeroblob(rowid %% 3000)) WHERE rowid %% 499 = 1",
                               database, name, changed));
        run(judge, prepare(judge,
                           "INSERT OR IGNORE INTO %s.%s (%s, rowid) SELECT *, rowid - 1 FROM %s.%s"
                           " WHERE rowid %% 41 IN (1, 3)",
                           database, name, columns, database, name));
    }
    sqlite3_finalize(tables);
}

bool sqlite_agrees(const char *path, const struct profile *profile, const struct db_view *views)
{
    struct judge judge = {.profile = profile};
    if (sqlite3_open_v2("", &judge.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        abort();
    run(&judge, prepare(&judge, "ATTACH %Q AS ours", path));
    run(&judge, prepare(&judge, "PRAGMA ours.synchronous = OFF"));
    run(&judge, prepare(&judge, "BEGIN"));
    load(&judge, views);
    compare(&judge);
    change_tables(&judge, "main");
    change_tables(&judge, "ours");
    run(&judge, prepare(&judge, "COMMIT"));
    compare(&judge);
    sqlite3_close(judge.db);
    return !judge.objects;
}
