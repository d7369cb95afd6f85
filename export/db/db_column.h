/*
 * A cell of a view as a column of a database. Its values are stored as SQLite would store them: converted to the
 * column's affinity where that loses nothing (sqlite.org/datatype3.html, section 3).
 */
#ifndef EXPORT_DB_DB_COLUMN_H
#define EXPORT_DB_DB_COLUMN_H

#include "export/db/record.h"

/* Once bound it is constant, so threads may share it. */
struct db_column {
    struct value value;
    enum { GIVES_INTEGER, GIVES_STRING_ID, GIVES_REAL, GIVES_TEXT, GIVES_DIGITS } gives;
    enum { AFFINITY_NUMERIC, AFFINITY_REAL, AFFINITY_TEXT } affinity;
    bool is_key; /* an INTEGER PRIMARY KEY */
    double scale;
    int64_t stand_in;        /* for an absent value, or NO_INTEGER */
    string_id stand_in_text; /* or this, if it is no number */
};

/* The cell's name ends in INTEGER, NUMERIC, REAL, TEXT or INTEGER PRIMARY KEY. */
struct db_column db_column_bind(const struct profile *profile, const char *table, const struct cell *cell);

/* For a column that gives strings: the pool's ids. */
void db_column_strings(const struct db_column *column, const row_id *rows, size_t count, int64_t *out);
/* For one that gives integers or the ids of strings. `ids` is that of struct string_ids. */
void db_column_integers(const struct db_column *column, const uint32_t *ids, const row_id *rows, size_t count,
                        int64_t *out);
/* Adds any column but a key to the records, as their next field. */
void db_column_add(const struct db_column *column, const uint32_t *ids, const row_id *rows, struct records *records);

#endif
