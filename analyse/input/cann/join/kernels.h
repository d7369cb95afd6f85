/* Makes the rows of the table kernel from the host's descriptions, for the pass that links launches. */
#ifndef INPUT_CANN_JOIN_KERNELS_H
#define INPUT_CANN_JOIN_KERNELS_H

#include "analyse/input/cann/join/call_tree.h"

/* The owner calls describer_free. */
struct describer {
    struct profile *profile;
    struct attached nodes, attributes, tensors;
    struct key_map captured, run_time_blocks, core_names, name_roles, scheduler_streams;
    string_id states[2], answers[2];
};

/* The caller then attaches node_info, node_attribute and tensor_info to it. */
struct describer describer_for(struct profile *profile);
void describer_free(struct describer *describer);

/* What a node says about its kernel, before it is known how many contexts share that. */
struct description {
    enum { DESCRIBED, UNDESCRIBED, DISCARDED } outcome;
    struct kernel_row row;
};

/* `context_name` is the name in the node's context list, if it has one. */
struct description describe_node(struct describer *describer, row_id issue, struct calls_around around,
                                 string_id context_name);
/* For a kernel that no node launched. */
struct description describe_bare_kernel(struct describer *describer, row_id issue);

/* Adds the kernel of the launch that will be added next. Returns NO_ROW unless it is DESCRIBED. */
row_id add_kernel(struct describer *describer, const struct description *description, const struct launch_row *launch);

#endif
