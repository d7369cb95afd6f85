/* The rows of a statement as text. They are printed only once all are there, so a failure leaves no half answer. */
#ifndef EXPORT_QUERY_RESULT_H
#define EXPORT_QUERY_RESULT_H

#include "analyse/base/buffer.h"
#include "analyse/base/error.h"

#include <sqlite3.h>
#include <stdio.h>

enum result_form {
    RESULT_TABLE,
    RESULT_CSV,
    RESULT_JSON, /* an object with schema, columns and rows, which is left open */
};

bool print_result_rows(struct memory *memory, sqlite3_stmt *statement, enum result_form form, FILE *out,
                       struct error *error);
/* The tables and their columns: as text for people, or as the same open object. */
void print_flat_tables(struct memory *memory, bool as_json, FILE *out);

#endif
