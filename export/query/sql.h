/*
 * SQLite over a store. A statement is prepared twice: first to learn which columns it reads, and then, when those are
 * filled, to be planned and run. It can only read: nothing attaches, writes or loads a file.
 */
#ifndef EXPORT_QUERY_SQL_H
#define EXPORT_QUERY_SQL_H

#include "analyse/base/error.h"
#include "export/query/store.h"

#include <sqlite3.h>

/* Must not move while it is open. Close it, also after a failure. */
struct sql {
    struct store *store;
    sqlite3 *db;
    sqlite3_stmt *statement;
    bool compares_rank; /* by =, which drops the rows of a capture that has none */
};

/* Large sorts spill into the scratch folder. */
bool sql_open(struct sql *sql, struct store *store, const char *scratch, struct error *error);
/* Takes exactly one statement that gives rows. Before the store is finished, this marks what is wanted of it. */
bool sql_prepare(struct sql *sql, const char *text, struct error *error);
void sql_close(struct sql *sql);

#endif
