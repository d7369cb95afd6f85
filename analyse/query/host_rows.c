/* What the flat tables say of operators, and of what those cause. */
#include "analyse/query/row_steps.h"
#include "analyse/rank/accounting.h"

/* A parent comes before its children. */
void flatten_op_lines(struct profile *profile)
{
    const struct stack_node_table *nodes = profile->stack_node;
    struct flat_op_line_table *lines = profile->flat_op_line;
    table_resize(&lines->any, profile->op->count);
    for (row_id op = 0; op < lines->count; op++) {
        row_id node = profile->op_stack->node[op], parent = profile->op_node->parent[op];
        row_id users = node == NO_ROW ? NO_ROW : nodes->user_node[node];
        lines->line[op] = users != NO_ROW ? nodes->text[users] : parent != NO_ROW ? lines->line[parent] : NO_STRING;
    }
}

static string_id line_of(const struct profile *profile, row_id op)
{
    return op == NO_ROW ? NO_STRING : profile->flat_op_line->line[op];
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

void flatten_allocations(struct profile *profile)
{
    const struct allocation_table *blocks = profile->allocation;
    const struct memory_event_table *events = profile->memory_event;
    struct flat_allocation_table *rows = profile->flat_allocation;
    for (row_id block = 0; block < blocks->count; block++) {
        row_id allocated = blocks->allocated[block], released = blocks->released[block];
        row_id event = allocated != NO_ROW ? allocated : released;
        flat_allocation_add(
            rows, (struct flat_allocation_row){event, events->time[event],
                                               .start = allocated == NO_ROW ? NO_INTEGER : events->time[allocated],
                                               .end = released == NO_ROW ? NO_INTEGER : events->time[released],
                                               .bytes = events->size[event] * (allocated == NO_ROW ? -1 : 1),
                                               .line = line_of(profile, blocks->op[block])});
    }
    number_host_steps(profile, rows->start, rows->count, rows->step);
}
