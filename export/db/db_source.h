/*
 * The virtual table `source`, through which SQLite pulls the rows of a view: the fastest way in that it offers.
 * Strings become ids in order of first use, so a database does not depend on the pool's own ids.
 */
#ifndef EXPORT_DB_DB_SOURCE_H
#define EXPORT_DB_DB_SOURCE_H

#include "export/core/rows.h"

#include <sqlite3.h>

/* Its columns are c0, c1 and so on. */
#define MOST_DB_COLUMNS 24

struct db_source;

/* Returns NULL if SQLite refuses. Free it after the connection is closed. */
struct db_source *db_source_create(sqlite3 *db, struct memory *memory);
void db_source_free(struct db_source *source);

/* Makes the view's rows the contents of `source`, until the next call. Appends what to SELECT from it. */
void db_source_show(struct db_source *source, const struct db_view *view, const struct rows *rows, struct buffer *list);
/* The same with every string that was numbered: c0 is its id and c1 its text. Returns false if there is none. */
bool db_source_show_strings(struct db_source *source, const struct profile *profile);

#endif
