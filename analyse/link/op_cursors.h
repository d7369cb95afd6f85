/* Cursors over the framework's spans, for the passes that ask what a thread was doing at some time. */
#ifndef LINK_OP_CURSORS_H
#define LINK_OP_CURSORS_H

#include "analyse/model/nesting.h"
#include "analyse/model/profile.h"
#include "analyse/model/sort.h"

/* Reads the tables op, op_node and dequeue. The owner calls op_cursors_free. */
struct op_cursors {
    struct span_cursor ops, dequeues;
};

static inline struct spans op_spans(const struct profile *profile)
{
    return (struct spans){profile->op->start, profile->op->end, profile->op->thread, NULL, profile->op->count};
}

static inline struct op_cursors op_cursors_for(const struct profile *profile)
{
    const struct dequeue_table *dequeues = profile->dequeue;
    struct spans spans = {dequeues->start, dequeues->end, dequeues->thread,
                          rows_by_integer(profile->memory, dequeues->start, dequeues->count), dequeues->count};
    return (struct op_cursors){span_cursor_for(profile->memory, op_spans(profile), profile->op_node->parent),
                               span_cursor_for(profile->memory, spans, NULL)};
}

static inline void op_cursors_free(const struct profile *profile, struct op_cursors *cursors)
{
    memory_free(profile->memory, cursors->dequeues.spans.order);
    span_cursor_free(&cursors->ops);
    span_cursor_free(&cursors->dequeues);
}

#endif
