#include "analyse/capture/database.h"

#include "analyse/base/files.h"
#include "analyse/base/sqlite_files.h"

#include <unistd.h>

/* Whether another program has left changes, or half of one, in a file beside the database. */
static bool has_log(const char *path, const char *suffix)
{
    char *log = sqlite3_mprintf("%s%s", path, suffix);
    bool has_bytes = log && file_size(log);
    sqlite3_free(log);
    return has_bytes;
}

/* Changes and creates no file. In exclusive mode the index of a write-ahead log is in memory, and not in -shm. */
static sqlite3 *open_untouched(const char *path)
{
    bool is_logged = has_log(path, "-wal") || has_log(path, "-journal");
    char *uri = sqlite3_mprintf("file:%s", *path == '/' ? "//" : "./");
    for (; uri && *path; path++)
        uri = sqlite3_mprintf(strchr("%?#", *path) ? "%z%%%02X" : "%z%c", uri, *path);
    uri = uri ? sqlite3_mprintf("%z?immutable=%d", uri, !is_logged) : NULL;
    sqlite3 *db = NULL;
    if (uri)
        sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, sqlite_file_system());
    sqlite3_free(uri);
    if (db && is_logged) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_exec(db, "PRAGMA locking_mode=EXCLUSIVE", NULL, NULL, NULL);
    }
    return db;
}

/* Asks whether a query with two texts has a row. */
static bool finds(struct db_rows *rows, const char *sql, const char *column, size_t length)
{
    sqlite3_stmt *statement = NULL;
    int status = sqlite3_prepare_v2(rows->db, sql, -1, &statement, NULL);
    if (status == SQLITE_OK) {
        sqlite3_bind_text(statement, 1, rows->table, -1, NULL);
        sqlite3_bind_text(statement, 2, column, (int)length, NULL);
        status = sqlite3_step(statement);
    }
    sqlite3_finalize(statement);
    rows->is_damaged |= status != SQLITE_ROW && status != SQLITE_DONE;
    return status == SQLITE_ROW;
}

/* Takes the names of one column off the list, and appends the one that exists. */
static char *add_column(struct db_rows *rows, char *sql, const char **list)
{
    const char *found = "NULL";
    size_t found_length = 0;
    for (bool has_more = true; has_more;) {
        size_t length = strcspn(*list, "| ");
        if (!found_length &&
            finds(rows, "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE", *list, length)) {
            found = *list;
            found_length = length;
        }
        has_more = (*list)[length] == '|';
        *list += length + ((*list)[length] != '\0');
    }
    return sqlite3_mprintf("%z %.*s%s", sql, (int)(found_length ? found_length : strlen(found)), found,
                           **list ? "," : "");
}

struct db_rows db_rows_open(struct problem_log *problem_log, const char *path, const char *table, const char *columns)
{
    struct db_rows rows = {.path = path, .table = table, .problem_log = problem_log, .db = open_untouched(path)};
    /* A view of that name could run for ever. */
    if (!finds(&rows, "SELECT 1 FROM sqlite_master WHERE name = ?1 AND type = ?2 AND rootpage", "table",
               strlen("table")))
        return rows;
    char *sql = sqlite3_mprintf("SELECT");
    while (*columns)
        sql = add_column(&rows, sql, &columns);
    sql = sqlite3_mprintf("%z FROM %s NOT INDEXED", sql, table);
    rows.is_damaged |= sqlite3_prepare_v2(rows.db, sql, -1, &rows.statement, NULL) != SQLITE_OK;
    sqlite3_free(sql);
    return rows;
}

bool db_rows_next(struct db_rows *rows)
{
    int status = rows->statement ? sqlite3_step(rows->statement) : SQLITE_DONE;
    rows->is_damaged |= status != SQLITE_ROW && status != SQLITE_DONE;
    rows->tally.used += status == SQLITE_ROW;
    return status == SQLITE_ROW;
}

void db_rows_reject(struct db_rows *rows)
{
    rows->tally.used--;
    rows->tally.rejected++;
}

void db_rows_close(struct db_rows *rows)
{
    if (rows->problem_log) {
        problems_raise(rows->problem_log, PROBLEM_damaged_table, rows->is_damaged, rows->path);
        problems_raise(rows->problem_log, PROBLEM_invalid_record, rows->tally.rejected, rows->path);
        if (rows->statement)
            problems_tally(rows->problem_log, rows->table, rows->tally);
    }
    sqlite3_finalize(rows->statement);
    sqlite3_close(rows->db);
}

int64_t db_integer(const struct db_rows *rows, int column, int64_t otherwise)
{
    sqlite3_value *value = sqlite3_column_value(rows->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? otherwise : sqlite3_value_int64(value);
}

const char *db_text(const struct db_rows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? text : "";
}

bool db_has_rows(const char *path, const char *table)
{
    struct db_rows rows = db_rows_open(NULL, path, table, "rowid");
    bool has_rows = db_rows_next(&rows);
    db_rows_close(&rows);
    return has_rows;
}

bool db_is_readable(const char *path, struct error *error)
{
    int file = open_regular(path, error);
    if (file < 0)
        return false;
    close(file);
    sqlite3 *db = open_untouched(path);
    bool is_readable = sqlite3_exec(db, "SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) == SQLITE_OK ||
                       error_set(error, "cannot read %s: %s", path, sqlite3_errmsg(db));
    sqlite3_close(db);
    return is_readable;
}
