/* The marks that a compiled graph leaves in ts_track. */
#ifndef INPUT_CANN_GRAPHS_MARKS_H
#define INPUT_CANN_GRAPHS_MARKS_H

#include <stdbool.h>

enum graph_mark {
    MARK_MODEL_START,
    MARK_MODEL_END,
    MARK_FORWARD_START,
    MARK_BACKWARD_END,
    MARK_ITERATION_END,
    /* From here on, an even mark starts something and an odd one ends it. */
    FIRST_REDUCE_MARK = 10000,
    FIRST_INPUT_MARK = 20000,
    MARK_STEP_START = 60000,
    MARK_STEP_END,
};

static inline bool is_graph_mark(unsigned mark)
{
    return mark <= MARK_ITERATION_END || (mark >= FIRST_REDUCE_MARK && mark <= MARK_STEP_END);
}

#endif
