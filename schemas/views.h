/* The views behind each output. */
#ifndef SCHEMAS_VIEWS_H
#define SCHEMAS_VIEWS_H

#include "schemas/view.h"

extern const struct trace_view TRACE_VIEWS[];
extern const struct db_view PROFILE_DB_VIEWS[], ANALYSIS_DB_VIEWS[];

extern const struct csv_view KERNEL_DETAILS_CSV[], OP_SUMMARY_CSV[], TASK_TIME_CSV[], OP_STATISTIC_CSV[];
extern const struct csv_view API_STATISTIC_CSV[], STEP_TRACE_TIME_CSV[], L2_CACHE_CSV[], SOC_PMU_CSV[], AICPU_CSV[];
extern const struct csv_view OPERATOR_DETAILS_CSV[], OPERATOR_MEMORY_CSV[], MEMORY_RECORD_CSV[], MODULE_MEMORY_CSV[];

/* For a job as a whole. */
extern const struct csv_view CLUSTER_STEPS_CSV[];
extern const struct db_view CLUSTER_DB_VIEWS[];

#endif
