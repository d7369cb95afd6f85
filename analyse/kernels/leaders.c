/* What the findings need of the type of kernel that loses most time. */
#include "analyse/model/accounts.h"
#include "analyse/model/chip_words.h"
#include "analyse/model/passes.h"

#define FEW_CORES 0.75
/* The shortest kernels of real chips take about this long. */
#define LEAST_CALL_US 1.5
/* A kernel that does so many FLOPs with each byte keeps its loads busy only by loading the same again. */
#define HIGH_INTENSITY 100

static double core_share_of(const struct kernel_use_table *uses, row_id row)
{
    return fmin(uses->cores[row] / uses->device_cores[row], 1);
}

/*
 * Pipes count only on the cores in use, and the scalar pipe does no work of the kernel's own. So a vector pipe at 43%
 * on half the cores is 21%.
 */
static double efficiency_of(const struct profile *view, row_id row)
{
    const struct kernel_use_table *uses = view->kernel_use;
    bool reuses_data = uses->flops[row] >= HIGH_INTENSITY * uses->bytes[row];
    double busiest = NO_REAL;
    for (enum pipe pipe = PIPE_MAC; pipe < PIPE_COUNT; pipe++)
        if (pipe != PIPE_SCALAR && !(reuses_data && moves_data(pipe)))
            busiest = fmax(busiest, pipe_ratio(uses, row, pipe));
    double of_roofs = fmax(uses->tflops[row] / uses->peak_tflops[row], uses->gb_per_s[row] / *view->roof->gb_per_s);
    double efficiency = fmax(busiest * core_share_of(uses, row), of_roofs);
    return efficiency > 1 ? 1 : efficiency;
}

static double us_a_call(const struct kernel_use_table *uses, row_id row)
{
    return 1e3 * uses->total_ms[row] / (double)uses->calls[row];
}

/* None if nothing tells. */
static double best_us_a_call(const struct profile *view, row_id row)
{
    double us = us_a_call(view->kernel_use, row), fixed = MIN(us, LEAST_CALL_US);
    return fixed + (us - fixed) * efficiency_of(view, row);
}

/* A kernel with a collective inside waits for peers, whatever its pipes seem to do. */
static void find_leader(struct profile *view)
{
    const struct kernel_use_table *uses = view->kernel_use;
    row_id leader = NO_ROW;
    double most = -1;
    for (row_id row = 0; view->roof->count && row < uses->count && uses->grouping[row] == BY_TYPE; row++) {
        double lost = uses->ms[row] * (1 - best_us_a_call(view, row) / us_a_call(uses, row));
        if (lost > most && !uses->communicates[row] && *describe_bound(view, uses, row) &&
            !text_equal(text_of(view, uses->name[row]), ALL_OTHERS)) {
            leader = row;
            most = lost;
        }
    }
    if (leader == NO_ROW)
        return;
    string_id detail =
        strings_printf(view->strings, "%s. A call takes %.1f µs, against %.1f µs at the chip's nearest limit",
                       describe_bound(view, uses, leader), us_a_call(uses, leader), best_us_a_call(view, leader));
    leading_kernel_add(view->leading_kernel,
                       (struct leading_kernel_row){uses->name[leader], uses->ms[leader], most, uses->bound[leader],
                                                   uses->pipe[leader], core_share_of(uses, leader) <= FEW_CORES,
                                                   intern(view, name_bound(view, uses, leader)), .detail = detail});
}

void kernels_leaders(struct profile *profile)
{
    for_each_account(profile, find_leader, "leading_kernel");
}
