/* The step of each row of the flat tables. The device runs behind the host, so each has its own bounds. */
#include "analyse/model/passes.h"
#include "analyse/model/sort.h"
#include "analyse/model/steps.h"

/* Returns the column of a table that has only one. */
static int64_t *resized(struct table *table, size_t count)
{
    table_resize(table, count);
    return table_column(table, 0);
}

static void number_device_steps(const struct profile *profile, const int64_t *times, size_t count, int64_t *numbers)
{
    const struct step_bound_table *bounds = profile->step_bound;
    for (size_t i = 0; i < count; i++) {
        size_t begun = count_at_most(bounds->start, bounds->count, times[i]);
        numbers[i] = begun && times[i] < bounds->end[begun - 1] ? bounds->number[begun - 1] : NO_INTEGER;
    }
}

static void number_host_steps(const struct profile *profile, const int64_t *times, size_t count, int64_t *numbers)
{
    struct step_finder finder = host_step_finder(profile);
    row_id last = NO_ROW;
    int64_t number = NO_INTEGER;
    for (size_t i = 0; i < count; i++) {
        row_id step = step_at(&finder, times[i]);
        if (step != last)
            number = step == NO_ROW ? NO_INTEGER : step_number(profile, step);
        last = step;
        numbers[i] = number;
    }
    step_finder_free(&finder);
}

void flatten_task_steps(struct profile *profile)
{
    size_t count = profile->flat_task->count;
    number_device_steps(profile, profile->flat_task->start, count, resized(&profile->flat_task_step->any, count));
}

void flatten_collective_steps(struct profile *profile)
{
    size_t count = profile->flat_collective->count;
    number_device_steps(profile, profile->flat_collective->start, count,
                        resized(&profile->flat_collective_step->any, count));
}

void flatten_op_steps(struct profile *profile)
{
    size_t count = profile->op->count;
    number_host_steps(profile, profile->op->start, count, resized(&profile->flat_op_step->any, count));
}

/* A call that the task queue held back belongs to the step that issued it. */
void flatten_call_steps(struct profile *profile)
{
    size_t count = profile->call->count;
    int64_t *times = resized(&profile->flat_call_step->any, count);
    for (size_t call = 0; call < count; call++)
        times[call] = profile->call->start[call];
    for (row_id dispatch = 0; dispatch < profile->dispatch->count; dispatch++)
        times[profile->dispatch->call[dispatch]] = issue_time(profile, dispatch);
    number_host_steps(profile, times, count, times);
}
