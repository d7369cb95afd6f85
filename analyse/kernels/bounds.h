/* What bounds one kernel. */
#ifndef KERNELS_BOUNDS_H
#define KERNELS_BOUNDS_H

#include "analyse/kernels/counters.h"

/* What is not known is none, or 0 for the cores. */
struct kernel_load {
    double ns, ns_at_roof; /* its duration, and what its FLOPs would take at the compute roof */
    double pipes[PIPE_COUNT];
    uint32_t cores, device_cores;
    enum bound bound;
};

/* Reads task, kernel and task_work, and the tables of counters.h. */
struct kernel_load load_of(const struct profile *profile, const struct counter_columns *columns,
                           const struct roof_row *roof, row_id task);

#endif
