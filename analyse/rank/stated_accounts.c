#include "analyse/rank/stated_accounts.h"

#include "analyse/model/sort.h"
#include "analyse/model/steps.h"
#include "schemas/limits.h"

static double ms_of(int64_t ns)
{
    return ns == NO_INTEGER ? NO_REAL : (double)ns / 1e6;
}

/* The input does not say when its steps ran, so --time keeps none. */
static bool is_selected(const struct profile *profile, int64_t number)
{
    return !profile->facts->time.end &&
           (!profile->facts->steps.count ||
            (number != NO_INTEGER && ranges_hold(&profile->facts->steps, (uint64_t)number)));
}

/* Without steps, the kernels' time stands for the one window, whose length is not shown. */
static void state_window(struct profile *view)
{
    const struct stated_kernel_table *kernels = view->stated_kernel;
    int64_t total = 0;
    for (row_id row = 0; row < kernels->count; row++)
        total = is_accounted_device(view, kernels->device[row]) ? add_durations(total, kernels->total[row]) : total;
    double compute = view->account->gaps[0] & GAP_KERNELS ? NO_REAL : ms_of(total);
    if (total && is_selected(view, NO_INTEGER))
        step_account_add(view->step_account,
                         (struct step_account_row){NO_INTEGER, 0, total, ms_of(total), compute, NO_REAL, NO_REAL,
                                                   NO_REAL, NO_REAL, .host_start = 0});
}

static void state_steps(struct profile *view)
{
    const struct stated_step_table *steps = view->stated_step;
    for (row_id row = 0; row < steps->count; row++) {
        int64_t number = number_of_label(view, steps->label[row]);
        double none = steps->compute[row] == NO_INTEGER ? NO_REAL : 0;
        if (is_accounted_device(view, steps->device[row]) && is_selected(view, number))
            step_account_add(view->step_account,
                             (struct step_account_row){number, steps->start[row], steps->start[row] + steps->total[row],
                                                       ms_of(steps->total[row]), ms_of(steps->compute[row]), none,
                                                       ms_of(steps->communication[row]), none, ms_of(steps->idle[row]),
                                                       .host_start = steps->start[row]});
    }
}

void open_stated_accounts(struct profile *profile, struct account_row account)
{
    bool has_steps = profile->stated_step->count;
    const uint32_t *devices = has_steps ? profile->stated_step->device : profile->stated_kernel->device;
    struct key_map known = {.memory = profile->memory};
    account.has_marks = has_steps && profile->stated_step->label[0] != NO_STRING;
    for (row_id row = 0; row < (has_steps ? profile->stated_step->count : profile->stated_kernel->count); row++) {
        account.device = devices[row];
        if (known.count < MOST_EXPORTED_DEVICES && key_map_number(&known, devices[row]) == profile->account->count)
            account_add(profile->account, account);
    }
    if (!known.count)
        account_add(profile->account, account);
    for (row_id row = 0; row < known.count; row++)
        profile->account->devices[row] = (uint32_t)known.count;
    key_map_free(&known);
    for_each_account(profile, has_steps ? state_steps : state_window, "step_account");
}

static double steps_in_all(const struct profile *view)
{
    return MAX((double)view->stated_step->count / MAX(view->account->devices[0], 1), 1);
}

double stated_time_a_step(const struct profile *view, row_id kernel)
{
    return (double)view->stated_kernel->total[kernel] / steps_in_all(view);
}

int64_t stated_calls(const struct profile *view, row_id kernel)
{
    return llround((double)view->stated_kernel->calls[kernel] * view->step_account->count / steps_in_all(view));
}

/* An excerpt of one rank's kernels is not held against another's. */
void group_stated_kernels(struct profile *view)
{
    const struct stated_kernel_table *kernels = view->stated_kernel;
    struct kernel_type_table *types = view->kernel_type;
    struct key_map rows = {.memory = view->memory};
    for (row_id kernel = 0; view->step_account->count && kernel < kernels->count; kernel++) {
        if (!is_accounted_device(view, kernels->device[kernel]))
            continue;
        row_id row = key_map_number(&rows, kernels->type[kernel]);
        if (row == types->count)
            kernel_type_add(types, (struct kernel_type_row){.type = kernels->type[kernel]});
        types->calls[row] += stated_calls(view, kernel);
        types->ms[row] += stated_time_a_step(view, kernel) / 1e6;
    }
    sort_largest_first(&types->any, types->ms);
    for (row_id row = 0; !(view->account->gaps[0] & (GAP_KERNELS | GAP_SOME_KERNELS)) && row < types->count; row++)
        kernel_group_add(view->kernel_group,
                         (struct kernel_group_row){types->type[row], NO_STRING,
                                                   is_fused_with_collective(text_of(view, types->type[row])),
                                                   types->calls[row], types->ms[row],
                                                   .shortest_ms = types->ms[row] * view->step_account->count /
                                                                  (double)MAX(types->calls[row], 1)});
    key_map_free(&rows);
}
