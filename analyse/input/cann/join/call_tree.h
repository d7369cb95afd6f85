/* The tree of CANN calls in each thread, and the records that hang on it. It reads the tables call and api. */
#ifndef INPUT_CANN_JOIN_CALL_TREE_H
#define INPUT_CANN_JOIN_CALL_TREE_H

#include "analyse/model/nesting.h"
#include "analyse/model/profile.h"

/* The owner calls call_tree_free. */
struct call_tree {
    const struct profile *profile;
    struct spans spans;
    row_id *parent;
};

struct call_tree call_tree_build(const struct profile *profile);
void call_tree_free(struct call_tree *tree);

/* The calls with begin < time <= end around a record; each may be NO_ROW. */
struct calls_around {
    row_id parent, node, outer_node, hccl, model;
};

/* Takes a cursor over the tree's spans, and records in order of time. */
struct calls_around call_tree_around(const struct call_tree *tree, struct span_cursor *cursor, uint32_t thread,
                                     int64_t time);

enum anchor { ON_NODE, ON_OUTER_NODE, ON_HCCL };

/* The rows of one table, listed by the call that they hang on. The owner calls attached_free. */
struct attached {
    struct memory *memory;
    row_id *first; /* by call; NULL if the table is empty */
    row_id *next;  /* by row */
    row_id *last;  /* by row: the end of the list that it is in */
};

/* The table is in order of time. Rows outside any such call are dropped. */
struct attachment {
    struct attached *result;
    enum anchor anchor;
    const int64_t *time;
    const uint32_t *thread;
    size_t count;
};
#define ATTACHMENT(result, anchor, table)                              \
    {                                                                  \
        result, anchor, (table)->time, (table)->thread, (table)->count \
    }

/* Several tables at once, on the threads that are free. */
void call_tree_attach(const struct call_tree *tree, const struct attachment *attachments, size_t count);
void attached_free(struct attached *attached);

static inline row_id attached_first(const struct attached *attached, row_id call)
{
    return attached->first ? attached->first[call] : NO_ROW;
}

static inline row_id attached_last(const struct attached *attached, row_id call)
{
    row_id first = attached_first(attached, call);
    return first == NO_ROW ? NO_ROW : attached->last[first];
}

#endif
