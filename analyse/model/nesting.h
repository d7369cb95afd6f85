/* Spans that nest within their thread, such as calls and operators: their tree, and which one holds a given time. */
#ifndef MODEL_NESTING_H
#define MODEL_NESTING_H

#include "analyse/base/key_map.h"
#include "analyse/model/table.h"

struct spans {
    const int64_t *start, *end;
    const uint32_t *thread;
    const row_id *order; /* the rows that take part, by start; NULL if all do, and lie in that order */
    size_t count;        /* of those that take part */
};

/* Sets each span's parent to the innermost earlier span of its thread that holds it, or NO_ROW. */
void nest_spans(struct memory *memory, const struct spans *spans, row_id *parent);

/* A row for each thread, NO_ROW at first. Threads are few, so the latest are kept where no search is needed. */
struct thread_rows {
    struct {
        uint32_t thread;
        row_id row;
    } recent[16]; /* by the thread's lowest bits */
    struct key_map others;
};

/* Walks the spans once, for a series of times that never go back. The owner calls span_cursor_free. */
struct span_cursor {
    struct spans spans;
    const row_id *parent; /* NULL if spans do not nest */
    size_t next;
    struct thread_rows innermost;
};

struct span_cursor span_cursor_for(struct memory *memory, struct spans spans, const row_id *parent);
/* The innermost span of the thread with start <= begun_by and end >= lasting_until, or NO_ROW. */
row_id span_cursor_find(struct span_cursor *cursor, uint32_t thread, int64_t begun_by, int64_t lasting_until);
void span_cursor_free(struct span_cursor *cursor);

#endif
