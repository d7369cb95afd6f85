/* The call stacks of the operators in a PyTorch trace. */
#ifndef INPUT_KINETO_STACKS_H
#define INPUT_KINETO_STACKS_H

#include "analyse/model/profile.h"

/*
 * Gives each operator the Python frames and the modules that were open on its thread. Call it after order_ops.
 * `caller_lines` has, by a frame's start, the line that called it. Without one, a caller keeps its first line.
 */
void name_stacks_of_ops(struct profile *profile, const struct key_map *caller_lines);

#endif
