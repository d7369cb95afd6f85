/* The passes that compute results. cli/passes.def says which tables each one reads and writes. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "analyse/model/profile.h"

typedef void reporter(struct profile *profile);

reporter report_metrics, report_kernels, report_op_statistics, report_api_statistics;
reporter report_frequency, report_overlap, report_step_times, report_db_step_ranges, report_db_step_times;
reporter report_communication, report_link_matrix, report_memory_levels;
reporter report_op_times, report_op_arrows, report_python_threads, report_folded_stacks, report_references;
reporter report_samplers, report_collective_statistics, report_marker_spans;

/* A sum in which either term may be NO_INTEGER, and which stops at the largest value on damaged input. */
static inline int64_t add_durations(int64_t sum, int64_t more)
{
    if (sum == NO_INTEGER || more == NO_INTEGER)
        return MAX(sum, more);
    return __builtin_add_overflow(sum, more, &sum) ? INT64_MAX : sum;
}

#endif
