/* Kernel time by type, and by type and input shapes. */
#include "analyse/kernels/labels.h"
#include "analyse/model/sort.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"

static void divide_compute(struct profile *profile, struct labeller *labeller)
{
    const struct task_table *tasks = profile->task;
    struct kernel_type_table *types = profile->kernel_type;
    struct coverage compute = coverage_of(profile, 1U << PART_COMPUTE);
    struct key_map rows = {.memory = profile->memory};
    int64_t charged_until = INT64_MIN;
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_device(profile, tasks->device[task]) ||
            (!task_computes(profile, task) && !is_unnamed_kernel(profile, task)))
            continue;
        int64_t time = covered(&compute, MAX(tasks->start[task], charged_until), tasks->end[task]);
        bool begins = accounted_step_at(profile, tasks->start[task]) != NO_ROW;
        charged_until = MAX(charged_until, tasks->end[task]);
        if (!time && !begins)
            continue;
        string_id type = type_of_task(labeller, task);
        row_id row = key_map_number(&rows, type);
        if (row == types->count)
            kernel_type_add(types, (struct kernel_type_row){.type = type});
        types->calls[row] += begins;
        types->ms[row] += (double)time;
    }
    for (row_id row = 0; row < types->count; row++)
        types->ms[row] = ms_per_step(profile, types->ms[row]);
    sort_largest_first(&types->any, types->ms);
    key_map_free(&rows);
    coverage_free(&compute);
}

static void group_kernels(struct profile *profile)
{
    const struct task_table *tasks = profile->task;
    struct kernel_group_table *groups = profile->kernel_group;
    struct key_map rows = {.memory = profile->memory};
    struct labeller labeller = labeller_for(profile);
    for (row_id task = 0; task < tasks->count; task++) {
        if (!is_accounted_kernel(profile, task))
            continue;
        string_id type = type_of_task(&labeller, task);
        struct shapes shapes = shapes_of_task(&labeller, task);
        row_id row = key_map_number(&rows, key_of_pair(type, shapes.text));
        if (row == groups->count)
            kernel_group_add(groups, (struct kernel_group_row){type, shapes.text,
                                                               is_fused_with_collective(text_of(profile, type)),
                                                               .shortest_ms = INFINITY, .shapes_from = shapes.source});
        double duration = (double)(tasks->end[task] - tasks->start[task]);
        groups->calls[row]++;
        groups->ms[row] += duration;
        groups->shortest_ms[row] = MIN(groups->shortest_ms[row], duration / 1e6);
    }
    for (row_id row = 0; row < groups->count; row++)
        groups->ms[row] = ms_per_step(profile, groups->ms[row]);
    sort_largest_first(&groups->any, groups->ms);
    key_map_free(&rows);
    divide_compute(profile, &labeller);
    labeller_free(&labeller);
}

void rank_kernel_groups(struct profile *profile)
{
    for_each_account(profile, is_stated_account(profile) ? group_stated_kernels : group_kernels,
                     "kernel_group kernel_type");
}
