/*
 * The flat tables of all captures, as far as one query reads them. Every cell is 64 bits, with NO_INTEGER for NULL: an
 * integer, the bits of a double, or a text's place in the dictionary. The budget owns everything.
 */
#ifndef EXPORT_QUERY_STORE_H
#define EXPORT_QUERY_STORE_H

#include "analyse/model/profile.h"
#include "schemas/flat.h"

#define MOST_FLAT_COLUMNS 63
#define NO_COLUMN (-1)

struct stored_table {
    const struct flat_table *flat;
    int column_count;
    bool is_wanted;
    uint64_t wanted_columns; /* a bit for each */
    size_t count, capacity;
    int64_t *cells[MOST_FLAT_COLUMNS]; /* NULL unless it is wanted and has rows */
    struct lookup *lookups;            /* a list, which lookup.h keeps */
    bool has_lengths;                  /* the next two bound end_ns - start_ns, once a scan has needed that */
    int64_t shortest, longest;
};

struct store {
    struct memory *memory;
    struct stored_table *tables;
    size_t table_count;
    struct byte_map texts;
    const struct byte_entry **dictionary; /* after store_finish: the texts, in the order of their bytes */
    bool is_finished;
};

/* Whose rows are added. */
struct row_source {
    int64_t capture, rank;
    const char *path;
};

/* Nothing is wanted at first. */
struct store store_empty(struct memory *memory);
int store_column_named(const struct stored_table *table, const char *name);

/* Adds the model's tables that the wanted columns need of a capture with these traits. */
void store_declare(const struct store *store, unsigned traits, struct table_set *reads);
/* Copies the wanted columns of the tables that are of jobs, or else of those that are of captures. */
void store_add(struct store *store, const struct profile *profile, const struct row_source *source, bool of_jobs);
/* Afterwards the cells of texts compare as the texts do. */
void store_finish(struct store *store);
/* The cell that stands for a text, or NO_INTEGER if no cell has it. */
int64_t store_find_text(const struct store *store, const char *text, size_t length);

#endif
