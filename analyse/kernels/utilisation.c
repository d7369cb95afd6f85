/*
 * The share of a step that its FLOPs would take at the roof, each at that of its own precision. MFU leaves out what is
 * computed twice, and only operators tell that from the forward pass.
 */
#include "analyse/kernels/counters.h"
#include "analyse/kernels/roofs.h"
#include "analyse/rank/accounting.h"
#include "analyse/rank/stated_accounts.h"

/* The scores are one of the five products in the backward pass of attention. */
#define SCORES_SHARE 0.2
/* Of the FLOPs, this share may lack an operator. */
#define MOST_UNTRACED 0.01
/* A kernel whose cube is this busy multiplies matrices, whatever it is called. */
#define LEAST_CUBE_RATIO 0.02

static void measure_utilisation(struct profile *profile)
{
    if (is_stated_account(profile))
        return;
    const struct task_work_table *works = profile->task_work;
    struct roof_row roof = roof_of_device(profile, profile->account->device[0]);
    row_id cube = find_counter_columns(profile).pipes[SIDE_CUBE][PIPE_MAC];
    double flops = 0, untraced = 0, at_roof = 0, model_at_roof = 0, multiplying = 0, counted = 0, steps = 0;
    for (row_id task = 0; task < profile->task->count; task++) {
        if (!(works->multiplies[task] || counter_of(profile, task, cube) >= LEAST_CUBE_RATIO) ||
            !is_accounted_kernel(profile, task))
            continue;
        double ns = (double)(profile->task->end[task] - profile->task->start[task]);
        double speed = speed_of_precision(profile, &roof, works->precision[task]);
        multiplying += ns;
        if (works->source[task] == COUNT_NONE || isnan(speed))
            continue;
        double own = works->flops[task] / (1e3 * roof.tflops * speed);
        counted += ns;
        flops += works->flops[task];
        untraced += profile->task_origin->op[task] == NO_ROW ? works->flops[task] : 0;
        at_roof += own;
        if (profile->task_origin->phase[task] != PHASE_RECOMPUTATION)
            model_at_roof += own * (works->repeats_scores[task] ? 1 - SCORES_SHARE : 1);
    }
    for (row_id step = 0; step < profile->step_account->count; step++)
        steps += 1e6 * profile->step_account->total_ms[step];
    if (flops > 0 && steps > 0 && counted > 0)
        utilisation_add(profile->utilisation,
                        (struct utilisation_row){flops / profile->step_account->count, at_roof / steps,
                                                 untraced <= MOST_UNTRACED * flops ? model_at_roof / steps : NO_REAL,
                                                 .formula_share = counted / multiplying});
}

void kernels_utilisation(struct profile *profile)
{
    for_each_account(profile, measure_utilisation, "utilisation");
}
