/* How the host's time divides among nested operators. These read the tables op, op_node and step. */
#ifndef MODEL_OP_TIMES_H
#define MODEL_OP_TIMES_H

#include "analyse/model/profile.h"

/* For each operator, whether it is a step's range. The caller frees them. */
bool *find_step_ops(const struct profile *profile);

/*
 * For each operator, the one whose time includes its own, which comes before it; or NO_ROW. That is its parent, but the
 * outermost operators of other threads, such as those of the backward pass, belong to the step around them. The caller
 * frees them.
 */
row_id *find_enclosing_ops(const struct profile *profile, const bool *is_step);

/* Sets each operator's length less that of those which it encloses, and never below 0. */
void measure_self_times(const struct profile *profile, const row_id *enclosing, int64_t *self_times);

#endif
