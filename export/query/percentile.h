/* The aggregates median(X) and percentile(X, P), for P from 0 to 100. They interpolate, and pass over NULL. */
#ifndef EXPORT_QUERY_PERCENTILE_H
#define EXPORT_QUERY_PERCENTILE_H

#include "analyse/base/memory.h"

#include <sqlite3.h>

/* The budget holds each group's values, and must outlive the connection. */
bool add_percentiles(sqlite3 *db, struct memory *memory);

#endif
