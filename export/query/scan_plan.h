/* How one loop of a query finds its rows. SQLite checks every condition again, so a plan may give too many. */
#ifndef EXPORT_QUERY_SCAN_PLAN_H
#define EXPORT_QUERY_SCAN_PLAN_H

#include "export/query/lookup.h"

#include <sqlite3.h>

/* The places from `next` up to `end`: in a lookup or, without one, in the table. */
struct scan {
    const struct lookup *lookup;
    size_t next, end;
};

/* For xBestIndex. The store is finished. */
int plan_scan(struct store *store, struct stored_table *table, sqlite3_index_info *info);
/* For xFilter, with the plan's text and the values that it asked for. */
struct scan start_scan(struct store *store, struct stored_table *table, const char *plan, sqlite3_value **values);

#endif
