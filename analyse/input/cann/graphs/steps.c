/*
 * Chooses the iterations that serve as steps: the ranges that the program marked, or else those of the graph that ran
 * longest. A graph that only ran in a corner of the capture, such as one that initialises weights, gives no steps,
 * because everything before its first iteration and after its last would go uncounted.
 */
#include "analyse/model/passes.h"

static bool in_one_series(const struct iteration_table *iterations, row_id a, row_id b)
{
    return iterations->is_range[a] == iterations->is_range[b] &&
           (iterations->is_range[a] || iterations->model[a] == iterations->model[b]);
}

/* Returns one of its rows, or NO_ROW. */
static row_id main_series(const struct iteration_table *iterations)
{
    row_id best = NO_ROW;
    int64_t most = 0, time = 0;
    for (row_id row = 0; row < iterations->count; row++) {
        if (iterations->is_range[row])
            return row;
        time = row && in_one_series(iterations, row - 1, row) ? time : 0;
        time = add_durations(time, iterations->end[row] - iterations->start[row]);
        if (time > most) {
            most = time;
            best = row;
        }
    }
    return best;
}

static bool spans_most_kernels(const struct profile *profile)
{
    const struct device_step_table *steps = profile->device_step;
    const struct task_table *tasks = profile->task;
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (row_id step = 0; step < steps->count; step++) {
        start = MIN(start, steps->start[step]);
        end = MAX(end, steps->end[step]);
    }
    int64_t inside = 0, outside = 0;
    for (row_id task = 0; task < tasks->count; task++) {
        int64_t *sum = tasks->start[task] >= start && tasks->start[task] < end ? &inside : &outside;
        if (tasks->kernel[task] != NO_ROW)
            *sum = add_durations(*sum, tasks->end[task] - tasks->start[task]);
    }
    return inside >= outside;
}

void link_graph_steps(struct profile *profile)
{
    const struct iteration_table *iterations = profile->iteration;
    row_id chosen = main_series(iterations);
    if (chosen == NO_ROW)
        return;
    for (row_id row = 0; row < iterations->count; row++) {
        if (!in_one_series(iterations, row, chosen) || !iterations->in_session[row])
            continue;
        string_id label = strings_printf(profile->strings, "%lld", (long long)iterations->number[row]);
        device_step_add(profile->device_step, (struct device_step_row){.label = label,
                                                                       .start = iterations->start[row],
                                                                       .end = iterations->end[row],
                                                                       .device = iterations->device[row],
                                                                       .source = STEP_SOURCE_GRAPH});
    }
    if (!iterations->is_range[chosen] && !spans_most_kernels(profile))
        table_resize(&profile->device_step->any, 0);
}
