/* A database's ids for strings. They are given in order of first use, so they do not depend on the pool's own. */
#ifndef EXPORT_DB_STRING_IDS_H
#define EXPORT_DB_STRING_IDS_H

#include "export/db/btree.h"

/* Start with the budget and the pool. For one thread at a time. */
struct string_ids {
    struct memory *memory;
    const struct strings *strings;
    /*
     * By the pool's id, the database's plus 1. An array that is outgrown stays as it is until the end, so other threads
     * may go on reading what they have seen numbered.
     */
    uint32_t *ids;
    size_t capacity;
    const uint32_t *outgrown[32];
    size_t outgrown_count;
    string_id *numbered;
    size_t count, numbered_capacity;
};

/* Takes the pool's ids, or NO_INTEGER. */
void string_ids_add(struct string_ids *ids, const int64_t *strings, size_t count);
/* The rows of STRING_IDS. */
struct btree_run string_ids_run(const struct string_ids *ids);
void string_ids_free(struct string_ids *ids);

#endif
