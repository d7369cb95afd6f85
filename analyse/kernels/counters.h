/* The PMU metrics of kernels, whichever input has them. These read metric, metric_value and task_metrics. */
#ifndef KERNELS_COUNTERS_H
#define KERNELS_COUNTERS_H

#include "analyse/model/profile.h"

/* Rows of `metric`, or NO_ROW. A chip with one kind of core has only the cube's side. */
struct counter_columns {
    row_id pipes[SIDE_COUNT][PIPE_COUNT], time[SIDE_COUNT], cycles[SIDE_COUNT], cube_occupancy;
    bool has_two_sides;
    string_id vector_cores[2], mixed_cores[2], cube_core; /* what kernel.core calls them */
};

struct counter_columns find_counter_columns(const struct profile *profile);

/* None if it was not measured. */
static inline double counter_of(const struct profile *profile, row_id task, row_id column)
{
    row_id first = column == NO_ROW || !profile->task_metrics->count ? NO_ROW : profile->task_metrics->first[task];
    return first == NO_ROW ? NO_REAL : profile->metric_value->value[first + column];
}

/* The share of a kernel's cycles in which each pipe was busy, on the side where it was more so; or none. */
void read_pipes(const struct profile *profile, const struct counter_columns *columns, row_id task,
                double pipes[PIPE_COUNT]);
/* PIPE_NONE if none was busy. */
enum pipe busiest_pipe(const double pipes[PIPE_COUNT]);

/* The side whose blocks kernel.blocks counts, or SIDE_COUNT for a kernel that is not known to run on AI Cores. */
enum core_side side_of_kernel(const struct profile *profile, const struct counter_columns *columns, row_id task);

#endif
