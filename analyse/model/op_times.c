#include "analyse/model/op_times.h"

#include "analyse/model/steps.h"

bool *find_step_ops(const struct profile *profile)
{
    bool *is_step = ALLOCATE(profile->memory, bool, profile->op->count);
    for (row_id step = 0; step < profile->step->count; step++)
        if (profile->step->op[step] != NO_ROW)
            is_step[profile->step->op[step]] = true;
    return is_step;
}

row_id *find_enclosing_ops(const struct profile *profile, const bool *is_step)
{
    row_id *enclosing = ALLOCATE(profile->memory, row_id, profile->op->count);
    struct step_finder steps = host_step_finder(profile);
    for (row_id op = 0; op < profile->op->count; op++) {
        enclosing[op] = profile->op_node->parent[op];
        row_id step = enclosing[op] != NO_ROW || is_step[op] ? NO_ROW : step_at(&steps, profile->op->start[op]);
        if (step != NO_ROW && profile->step->op[step] < op)
            enclosing[op] = profile->step->op[step];
    }
    step_finder_free(&steps);
    return enclosing;
}

void measure_self_times(const struct profile *profile, const row_id *enclosing, int64_t *self_times)
{
    const struct op_table *ops = profile->op;
    for (row_id op = 0; op < ops->count; op++) {
        self_times[op] = ops->end[op] - ops->start[op];
        if (enclosing[op] != NO_ROW)
            self_times[enclosing[op]] = MAX(self_times[enclosing[op]] - self_times[op], 0);
    }
}
