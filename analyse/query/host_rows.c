/* What the flat tables say of operators, and of what those cause. */
#include "analyse/kernels/labels.h"
#include "analyse/rank/accounting.h"

static string_id line_of(const struct profile *profile, row_id op)
{
    return op == NO_ROW ? NO_STRING : profile->op_line->line[op];
}

void flatten_causes(struct profile *profile)
{
    row_id *launchers = launchers_of_calls(profile);
    for (row_id task = 0; task < profile->task->count; task++) {
        row_id call = profile->task->call[task], op = call == NO_ROW ? NO_ROW : launchers[call];
        flat_task_cause_add(profile->flat_task_cause, (struct flat_task_cause_row){op, line_of(profile, op)});
    }
    for (row_id row = 0; row < profile->collective->count; row++) {
        row_id call = profile->collective->call[row], op = call == NO_ROW ? NO_ROW : launchers[call];
        flat_collective_cause_add(profile->flat_collective_cause,
                                  (struct flat_collective_cause_row){op, line_of(profile, op)});
    }
    memory_free(profile->memory, launchers);
}

void flatten_op_times(struct profile *profile)
{
    const struct op_table *ops = profile->op;
    const struct flat_task_table *tasks = profile->flat_task;
    struct flat_op_time_table *times = profile->flat_op_time;
    for (row_id op = 0; op < ops->count; op++)
        flat_op_time_add(times, (struct flat_op_time_row){ops->end[op] - ops->start[op], 0});
    for (row_id task = 0; task < tasks->count; task++) {
        row_id op = profile->flat_task_cause->op[task];
        if (tasks->is_kernel[task] && op != NO_ROW)
            times->kernels[op] = add_durations(times->kernels[op], tasks->end[task] - tasks->start[task]);
    }
    for (row_id op = ops->count; op--;) {
        row_id parent = profile->op_node->parent[op];
        if (parent == NO_ROW)
            continue;
        times->self[parent] = MAX(times->self[parent] - (ops->end[op] - ops->start[op]), 0);
        times->kernels[parent] = add_durations(times->kernels[parent], times->kernels[op]);
    }
}

/* Fills a table whose one column is the label of each row's module. */
static void label_rows(const struct profile *profile, const row_id *modules, size_t count, struct table *table)
{
    string_id *labels = label_modules(profile);
    table_resize(table, count);
    string_id *column = table_column(table, 0);
    for (size_t row = 0; row < count; row++)
        column[row] = modules[row] == NO_ROW ? NO_STRING : labels[modules[row]];
    memory_free(profile->memory, labels);
}

void flatten_task_modules(struct profile *profile)
{
    label_rows(profile, profile->task_origin->module, profile->task_origin->count, &profile->flat_task_module->any);
}

void flatten_op_modules(struct profile *profile)
{
    label_rows(profile, profile->op_phase->module, profile->op_phase->count, &profile->flat_op_module->any);
}

void flatten_block_modules(struct profile *profile)
{
    label_rows(profile, profile->memory_block->module, profile->memory_block->count, &profile->flat_block_module->any);
}
