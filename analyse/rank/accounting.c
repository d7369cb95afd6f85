#include "analyse/rank/accounting.h"

#include "analyse/model/kernel_types.h"
#include "analyse/model/sort.h"

row_id accounted_step_at(const struct profile *profile, int64_t time)
{
    const struct step_account_table *steps = profile->step_account;
    size_t begun = count_at_most(steps->start, steps->count, time);
    return begun && time < steps->end[begun - 1] ? (row_id)begun - 1 : NO_ROW;
}

double ms_per_step(const struct profile *profile, double total)
{
    return round(total / MAX(profile->step_account->count, 1)) / 1e6;
}

bool is_accounted_device(const struct profile *profile, uint32_t device)
{
    return profile->account->count && profile->account->device[0] == device;
}

bool task_computes(const struct profile *profile, row_id task)
{
    row_id kernel = profile->task->kernel[task];
    return kernel != NO_ROW && profile->kernel->roles[kernel] & KERNEL_COMPUTES;
}

bool is_unnamed_kernel(const struct profile *profile, row_id task)
{
    static const char *const CORE_TASKS[] = {"AI_CORE", "AIV_SQE", "AIC", "AIV", "MIX_AIC", "MIX_AIV"};
    const struct task_table *tasks = profile->task;
    if (tasks->kernel[task] != NO_ROW || !tasks->in_trace[task])
        return false;
    for (size_t i = 0; tasks->kind[task] == TASK_OTHER && tasks->call[task] == NO_ROW && i < COUNT_OF(CORE_TASKS); i++)
        if (text_equal(text_of(profile, tasks->type[task]), CORE_TASKS[i]))
            return true;
    return tasks->kind[task] <= TASK_SIMT;
}

bool is_fused_with_collective(const char *name)
{
    static const char *const MARKS[] = {"AllReduce",     "AllGather",          "ReduceScatter",     "AlltoAll",
                                        "MoeDistribute", "DispatchFFNCombine", "DispatchGmmCombine"};
    for (size_t i = 0; i < COUNT_OF(MARKS); i++)
        if (strcasestr(name, MARKS[i]))
            return true;
    return false;
}

enum exchange exchange_of(const struct profile *profile, row_id collective)
{
    enum direction direction = profile->collective_direction->direction[collective];
    return direction == DIRECTION_NONE  ? EXCHANGE_COLLECTIVE
           : direction == DIRECTION_OUT ? EXCHANGE_SEND
                                        : EXCHANGE_RECEIVE;
}

row_id *launchers_of_calls(const struct profile *profile)
{
    row_id *launchers = no_rows(profile->memory, profile->call->count);
    for (row_id row = 0; row < profile->dispatch->count; row++)
        launchers[profile->dispatch->call[row]] = profile->dispatch->op[row];
    return launchers;
}

bool is_accounted_kernel(const struct profile *profile, row_id task)
{
    return task_computes(profile, task) && is_accounted_device(profile, profile->task->device[task]) &&
           accounted_step_at(profile, profile->task->start[task]) != NO_ROW;
}

string_id type_or_name(const struct profile *profile, row_id kernel)
{
    return kernel_type_or_name(profile, profile->kernel->type[kernel], profile->kernel->name[kernel]);
}
