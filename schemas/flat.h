/*
 * The flat tables of `npuanalyse query`. Their names are a promise to users; the model behind them is not.
 *
 * A column's value is a table's name, a dot, and a value of schemas/view.h. That table is the one that gives the
 * rows, or is row for row with it.
 */
#ifndef SCHEMAS_FLAT_H
#define SCHEMAS_FLAT_H

#include "schemas/view.h"

/* Ids of different captures lie this far apart. */
#define FLAT_IDS_A_CAPTURE 10000000000LL

enum flat_type { FLAT_INTEGER, FLAT_REAL, FLAT_TEXT };

enum flat_reading {
    READ_AS_IS,
    READ_COUNT,   /* 0 is none */
    READ_NUMBER,  /* NO_ID and negative numbers are none */
    READ_ROW,     /* a row becomes an id that no other capture has */
    READ_MS,      /* as ns */
    READ_VENDORS, /* text without its quotes and line ends; N/A is none */
    READ_KNOWN,   /* the first of its names is none */
    /* These have no value in the model. */
    READ_CAPTURE,
    READ_RANK,
    READ_PATH,
};

struct flat_column {
    const char *name; /* NULL ends a list */
    enum flat_type type;
    const char *value, *doc;
    enum flat_reading reading;
    const struct enumerator *names;
};

struct flat_table {
    const char *name; /* NULL ends the list */
    const char *doc;
    struct row_filter rows;
    bool is_of_jobs;                   /* its rows come from each job's diagnosis, and not from each capture */
    const struct flat_column *columns; /* fewer than 64 */
};

extern const struct flat_table FLAT_TABLES[];

#endif
