/* The views behind each output. */
#ifndef SCHEMAS_VIEWS_H
#define SCHEMAS_VIEWS_H

#include "schemas/view.h"

extern const struct trace_view TRACE_VIEWS[], PATH_TRACE_VIEWS[];
extern const struct db_view PROFILE_DB_VIEWS[], ANALYSIS_DB_VIEWS[];

extern const struct csv_view KERNEL_DETAILS_CSV[], OP_SUMMARY_CSV[], TASK_TIME_CSV[], OP_STATISTIC_CSV[];
extern const struct csv_view API_STATISTIC_CSV[], STEP_TRACE_TIME_CSV[], L2_CACHE_CSV[], SOC_PMU_CSV[], AICPU_CSV[];
extern const struct csv_view OPERATOR_DETAILS_CSV[], OPERATOR_MEMORY_CSV[], MEMORY_RECORD_CSV[], MODULE_MEMORY_CSV[];

extern const struct csv_view HBM_CSV[], DDR_CSV[], LLC_CSV[], PCIE_CSV[], HCCS_CSV[], NIC_CSV[], ROCE_CSV[];
extern const struct csv_view HOST_CPU_CSV[], HOST_MEMORY_CSV[], HOST_DISK_CSV[], HOST_NETWORK_CSV[], OS_CALLS_CSV[];
extern const struct csv_view FUSION_CSV[], PLANNED_BLOCKS_CSV[];

/* For what npucollect records. */
extern const struct csv_view SPANS_CSV[], METRICS_CSV[], NETWORK_CSV[], MEMORY_BANDWIDTH_CSV[], NPU_MEMORY_CSV[];
extern const struct csv_view HOST_USAGE_CSV[], HOT_FUNCTIONS_CSV[];

/* Only in msprof's layout. */
extern const struct csv_view NPU_MEM_CSV[], MSPROF_MODULE_MEMORY_CSV[], MSPROF_MEMORY_RECORD_CSV[];
extern const struct csv_view MSPROF_OPERATOR_MEMORY_CSV[], MARKERS_CSV[], COLLECTIVE_STATISTIC_CSV[];
extern const struct trace_view MARKER_TRACE_VIEWS[], ITERATION_TRACE_VIEWS[];
extern const struct db_view ANALYZER_DB_VIEWS[];

/* For a job as a whole. */
extern const struct csv_view CLUSTER_STEPS_CSV[];
extern const struct db_view CLUSTER_DB_VIEWS[];

#endif
