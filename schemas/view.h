/*
 * A view turns the rows of a table into rows of an output. Views are data: they select and format, and never compute.
 *
 * A value is one of
 *
 *   start  kernel.tensors.input_shapes   a column, reached through any number of REF columns
 *   end-start   pid:thread               the difference of two values; the first << 32 | the second
 *   =text   42   #                       constant text or number; the number of the row
 *   $pid   $gc                           the profiled process; the pid of its garbage collections in the trace
 *   ""                                   always absent
 *
 * It is absent if the column says "no value", or a REF on the way is NO_ROW.
 */
#ifndef SCHEMAS_VIEW_H
#define SCHEMAS_VIEW_H

#include "schemas/enumerations.h"
#include "schemas/traits.h"

#include <stdbool.h>

enum format {
    AS_IS,         /* a string (in a database: its id), an integer, or the shortest text of a double */
    AS_TEXT,       /* in a database, text itself; in JSON, a number in quotes */
    AS_UNSIGNED,   /* the 64 bits without a sign */
    AS_HANDLE,     /* the same in quotes */
    AS_ID,         /* NO_ID is absent */
    AS_FILLED,     /* the empty string is absent */
    AS_TIME,       /* ns as µs with three decimals */
    AS_TIME_TAB,   /* the same and a tab, which keeps spreadsheets from rounding it */
    AS_US,         /* ns as µs, as short as can be */
    AS_KB,         /* bytes */
    AS_MB,         /* bytes */
    AS_GIGA,       /* a double times 10^9 */
    AS_WHOLE,      /* a double without decimals */
    AS_ROUNDED,    /* a double rounded to at most three decimals */
    AS_ROUNDED_US, /* the same for a double of ns */
    AS_3_DECIMALS,
    AS_6_DECIMALS,
    AS_METRICS, /* CSV: the value is a row of metric_value, and gives one column for each shown metric */
};

struct cell {
    const char *name; /* a heading, a JSON key, or an SQL column with its type; NULL ends a list */
    const char *value;
    enum format format;
    const struct enumerator *names; /* shows the value's name instead, or "" */
    const char *prefix;             /* plain text before the value, which becomes text by it */
    const char *absent; /* stands for no value. By default: the view's, NULL in a database, no such trace argument */
    struct condition only;
    bool only_if_filled; /* CSV: no such column unless a row has a value */
    const char *note;    /* for the reference page: takes the place of the column's doc */
};

#define CELLS(...) ((const struct cell[]){__VA_ARGS__, {0}})

struct row_filter {
    const char *table; /* NULL ends a list of views */
    const char *where; /* a value that must be present and not 0; behind ! the opposite; several are joined by & */
    const char *host_time, *device_time; /* at most one: what --steps and --time look at */
    struct condition only;
};

/* A file is the rows of a list of these, under the headings of the first. */
struct csv_view {
    struct row_filter rows;
    const struct cell *cells;
    const char *absent;
};

/*
 * A table exists once one of its views has a row. Its views follow each other, and have the same columns; one with an
 * INTEGER PRIMARY KEY has a single view, or only enumerations whose values ascend from view to view.
 */
struct db_view {
    const char *name; /* NULL ends the list */
    struct row_filter rows;
    const struct cell *cells;
    const struct enumerator *enumeration; /* gives the rows instead of a table */
    struct {
        const char *name, *columns; /* these hold integers, and are parted by commas */
    } index;                        /* in the last view of a table without a primary key */
    bool even_if_empty;
};

/* The process and thread of a trace on which a row lies. Each is announced once, before its first event. */
struct lane {
    const char *process;      /* its name, or $process for that of the profiled one; NULL leaves it unnamed */
    unsigned layer;           /* its sort index */
    const char *pid;          /* the value that is its pid; by default that is made of process, layer and device */
    const char *device;       /* NULL for the host */
    const char *thread;       /* by default 0 */
    struct cell thread_name;  /* without a value, the thread is not announced */
    const char *thread_order; /* by default the thread */
};

struct event {
    char phase; /* X, C, s or f; 0 ends the list */
    struct cell name;
    const char *time, *duration, *category;
    struct cell id;
    const struct cell *arguments;
    const char *pid, *thread; /* by default the lane's */
};

struct trace_view {
    struct row_filter rows;
    struct lane lane;
    struct event events[4];
};

#endif
