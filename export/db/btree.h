/*
 * Writes a SQLite database page by page, on many threads. The bytes depend only on the rows, and on the order of the
 * calls of btree_place and btree_finish. Those are for one thread at a time; btree_fill may run beside anything.
 *
 *   for each run of rows:   btree_place, and at any later time btree_fill
 *   for each tree:          btree_finish, once its runs are filled
 *   last:                   page_file_finish
 */
#ifndef EXPORT_DB_BTREE_H
#define EXPORT_DB_BTREE_H

#include "export/core/sink.h"
#include "export/db/record.h"

#include <pthread.h>

struct page_file {
    struct memory *memory;
    struct sink *sink;
    uint32_t pages;       /* placed so far; page 1 and the lock-byte page are not counted */
    pthread_mutex_t lock; /* for the sink, and what follows */
    bool has_failed;
    struct error error;
};

/* Gives the rows from `first` on. It is called from many threads, and more than once for each row. */
typedef void row_fetcher(const void *context, size_t first, struct records *records);

/* The rowids of a table ascend, also from run to run, and so do the entries of an index. */
struct btree_run {
    size_t count;
    row_fetcher *fetch;
    const void *context;
    struct placement *placement; /* set by btree_place; the tree owns it */
};

/* Start with the file, the kind and, for an index, its one run, whose records hold a few integers. */
struct btree {
    struct page_file *file;
    enum { TREE_TABLE, TREE_INDEX, TREE_SCHEMA } kind;
    const struct btree_run *entries;
    struct placement *latest;
};

/* Measures the run, and sets pages aside for it. */
void btree_place(struct btree *tree, struct btree_run *run, struct worker *worker);
/* Writes those pages, if the run was placed. A failure is left in the file. */
void btree_fill(struct btree_run *run, struct worker *worker);
/* Writes the pages above the leaves, frees the tree, and returns its root. */
uint32_t btree_finish(struct btree *tree);
/* For a tree that may not be finished. */
void btree_free(struct btree *tree);

/* Takes the rows of sqlite_schema: at least one, each shorter than 3,900 bytes. */
void page_file_finish(struct page_file *file, const struct btree_run *schema);

#endif
