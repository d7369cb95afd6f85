/* The views of the hardware samplers, and those that only msprof's layout has. */
#ifndef SCHEMAS_VIEWS_SAMPLERS_H
#define SCHEMAS_VIEWS_SAMPLERS_H

#include "schemas/view.h"

extern const struct csv_view HBM_CSV[], DDR_CSV[], LLC_CSV[], PCIE_CSV[], HCCS_CSV[], NIC_CSV[], ROCE_CSV[];

extern const struct csv_view NPU_MEM_CSV[], MSPROF_MODULE_MEMORY_CSV[], MSPROF_MEMORY_RECORD_CSV[];
extern const struct csv_view MSPROF_OPERATOR_MEMORY_CSV[], MARKERS_CSV[], COLLECTIVE_STATISTIC_CSV[];
extern const struct trace_view MARKER_TRACE_VIEWS[];
extern const struct db_view ANALYZER_DB_VIEWS[];

#endif
