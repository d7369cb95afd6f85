/* The flat tables' rows for devices, with their times on the host's clock. */
#include "analyse/model/kernel_types.h"
#include "analyse/rank/accounting.h"

void flatten_rank(struct profile *profile)
{
    struct flat_rank_row row = {NO_ID, NO_STRING, NO_INTEGER};
    if (profile->account->count && profile->account->device[0] != NO_ID)
        row = (struct flat_rank_row){profile->account->device[0], NO_STRING, profile->account->shift[0]};
    for (row_id device = 0; device < profile->device->count; device++)
        if (profile->device->id[device] == row.device)
            row.chip = profile->device->chip[device];
    flat_rank_add(profile->flat_rank, row);
}

void flatten_steps(struct profile *profile)
{
    const struct step_account_table *steps = profile->step_account;
    for (row_id step = 0; step < steps->count; step++) {
        bool is_listed = steps->number[step] != NO_INTEGER && steps->npu[step] == steps->npu[0];
        int64_t start = steps->host_start[step];
        flat_step_add(profile->flat_step,
                      (struct flat_step_row){is_listed, start, start + (steps->end[step] - steps->start[step])});
    }
}

void flatten_tasks(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    const struct kernel_table *kernels = profile->kernel;
    struct key_map types = {.memory = profile->memory};
    table_reserve(&profile->flat_task->any, tasks->count);
    for (row_id task = 0; task < tasks->count; task++) {
        int64_t shift = shift_of_device(profile, tasks->device[task]).shift;
        struct flat_task_row row = {task, .start = tasks->start[task] + shift, .end = tasks->end[task] + shift};
        row_id kernel = tasks->kernel[task];
        if (task_computes(profile, task)) {
            string_id *type = key_map_at(&types, key_of_pair(kernels->type[kernel], kernels->name[kernel]));
            if (*type == KEY_ABSENT)
                *type = type_or_name(profile, kernel);
            row.name = kernels->name[kernel];
            row.type = *type;
        } else if (is_unnamed_kernel(profile, task)) {
            row.name = row.type = intern(profile, "(not described)");
        }
        row.is_kernel = row.type != NO_STRING;
        flat_task_add(profile->flat_task, row);
    }
    key_map_free(&types);
}

void flatten_copies(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    for (row_id task = 0; task < tasks->count; task++)
        flat_copy_add(profile->flat_copy,
                      (struct flat_copy_row){task, tasks->kind[task] == TASK_COPY && tasks->in_trace[task]});
    for (row_id part = 0; part < profile->collective_task->count; part++)
        profile->flat_copy->is_copy[profile->collective_task->task[part]] = false;
}

void flatten_collectives(struct profile *profile)
{
    const struct collective_table *collectives = profile->collective;
    for (row_id row = 0; row < collectives->count; row++) {
        int64_t shift = shift_of_device(profile, collectives->device[row]).shift;
        flat_collective_add(profile->flat_collective, (struct flat_collective_row){row, collectives->start[row] + shift,
                                                                                   collectives->end[row] + shift});
    }
}
