/* What the findings need of the type of kernel that loses most time. */
#include "analyse/model/accounts.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/passes.h"

#define FEW_CORES 0.75
/* A kernel that does so many FLOPs with each byte keeps its loads busy only by loading the same again. */
#define HIGH_INTENSITY 100

/*
 * Pipes count only on the cores in use, and the scalar pipe does no work of the kernel's own. So a vector pipe at 43%
 * on half the cores is 21%.
 */
static double efficiency_of(const struct profile *view, row_id row, double core_share)
{
    const struct kernel_use_table *uses = view->kernel_use;
    bool reuses_data = uses->flops[row] >= HIGH_INTENSITY * uses->bytes[row];
    double busiest = NO_REAL;
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        if (pipe != PIPE_SCALAR && !(reuses_data && moves_data(pipe)))
            busiest = fmax(busiest, pipe_ratio(uses, row, pipe));
    double of_roofs = fmax(uses->tflops[row] / uses->peak_tflops[row], uses->gb_per_s[row] / *view->roof->gb_per_s);
    double efficiency = fmax(busiest * core_share, of_roofs);
    return efficiency > 1 ? 1 : efficiency;
}

/* A kernel with a collective inside waits for peers, whatever its pipes seem to do. */
static void find_leader(struct profile *view)
{
    const struct kernel_use_table *uses = view->kernel_use;
    struct leading_kernel_row leader = {.lost_ms = -1};
    for (row_id row = 0; view->roof->count && row < uses->count && uses->grouping[row] == BY_TYPE; row++) {
        double core_share = fmin(uses->cores[row] / uses->device_cores[row], 1);
        double efficiency = efficiency_of(view, row, core_share), lost = uses->ms[row] * (1 - efficiency);
        if (lost > leader.lost_ms && !uses->communicates[row] && *describe_bound(view, uses, row) &&
            !text_equal(text_of(view, uses->name[row]), ALL_OTHERS))
            leader = (struct leading_kernel_row){uses->name[row],
                                                 uses->ms[row],
                                                 lost,
                                                 uses->bound[row],
                                                 uses->pipe[row],
                                                 core_share <= FEW_CORES,
                                                 intern(view, name_bound(view, uses, row)),
                                                 .detail = intern(view, describe_bound(view, uses, row))};
    }
    if (leader.ms > 0)
        leading_kernel_add(view->leading_kernel, leader);
}

void kernels_leaders(struct profile *profile)
{
    for_each_account(profile, find_leader, "leading_kernel");
}
