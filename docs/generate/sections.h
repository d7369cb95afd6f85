/*
 * The reference of columns: a section for each CSV file and database table, with a row for each meaning. To keep it
 * short, columns that mean the same share a row, files that have the same rows share a section, a section refers to an
 * earlier one that is much like it, and a column that many sections have is explained once, ahead of them.
 */
#ifndef DOCS_GENERATE_SECTIONS_H
#define DOCS_GENERATE_SECTIONS_H

#include "analyse/base/memory.h"
#include "schemas/view.h"

/* Starts as {.memory = memory}, which owns all of it. */
struct sections {
    struct memory *memory;
    struct section *items;
    size_t count, capacity;
};

void sections_add_csv(struct sections *sections, const char *chapter, const char *file, const struct csv_view *views);
void sections_add_database(struct sections *sections, const char *file, const struct db_view *views);
void sections_print(const struct sections *sections);

#endif
