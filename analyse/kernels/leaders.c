/* What the findings need of the type of kernel that takes most time. */
#include "analyse/model/accounts.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/passes.h"

#define FEW_CORES 0.75

/*
 * Pipes count only on the cores in use, and the scalar pipe does no work of the kernel's own. So a vector pipe at 43% on
 * half the cores is 21%.
 */
static double efficiency_of(const struct profile *view, double core_share)
{
    const struct kernel_use_table *uses = view->kernel_use;
    double busiest = NO_REAL;
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        busiest = pipe == PIPE_SCALAR ? busiest : fmax(busiest, pipe_ratio(uses, 0, pipe));
    double of_roofs = fmax(*uses->tflops / *uses->peak_tflops, *uses->gb_per_s / *view->roof->gb_per_s);
    return fmin(fmax(busiest * core_share, of_roofs), 1);
}

/* A kernel with a collective inside waits for peers, whatever its pipes seem to do. */
static void find_leader(struct profile *view)
{
    const struct kernel_use_table *uses = view->kernel_use;
    if (!uses->count || !view->roof->count || *uses->communicates || !(*uses->total_ms > 0) ||
        !*describe_bound(view, uses, 0))
        return;
    double all = 0, core_share = fmin(*uses->cores / *uses->device_cores, 1);
    for (row_id row = 0; row < uses->count && uses->grouping[row] == BY_TYPE; row++)
        all += uses->total_ms[row];
    leading_kernel_add(view->leading_kernel,
                       (struct leading_kernel_row){*uses->name, *uses->ms, *uses->total_ms / all,
                                                   efficiency_of(view, core_share), *uses->bound, *uses->pipe,
                                                   core_share <= FEW_CORES,
                                                   .detail = intern(view, describe_bound(view, uses, 0))});
}

void kernels_leaders(struct profile *profile)
{
    for_each_account(profile, find_leader, "leading_kernel");
}
