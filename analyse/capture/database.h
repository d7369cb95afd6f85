/*
 * Reads one table of a database that the vendor's tools wrote. The file is opened as immutable, so nothing is locked,
 * changed or created beside it. Tables and columns differ between releases: a table that is not there has no rows, and
 * a column that is not there is NULL. Each reader has a connection of its own, so passes may read side by side.
 */
#ifndef CAPTURE_DATABASE_H
#define CAPTURE_DATABASE_H

#include "analyse/base/error.h"
#include "analyse/model/problems.h"

#include <sqlite3.h>

struct db_rows {
    const char *path, *table;
    struct problem_log *problem_log; /* told of damage and of the rows read; may be NULL */
    sqlite3 *db;
    sqlite3_stmt *statement;
    struct tally tally;
    bool is_damaged;
};

/* The columns are parted by spaces, and numbered from 0; `new|old` takes the first that exists. Always close it. */
struct db_rows db_rows_open(struct problem_log *problem_log, const char *path, const char *table, const char *columns);
bool db_rows_next(struct db_rows *rows);
/* Counts the current row as impossible. */
void db_rows_reject(struct db_rows *rows);
void db_rows_close(struct db_rows *rows);

int64_t db_integer(const struct db_rows *rows, int column, int64_t otherwise);
/* "" for NULL. Valid until the next row. */
const char *db_text(const struct db_rows *rows, int column);

bool db_has_rows(const char *path, const char *table);
/* Whether SQLite can list the file's tables. */
bool db_is_readable(const char *path, struct error *error);

#endif
