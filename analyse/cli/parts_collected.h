/* The functions and views that passes_collected.def and outputs_collected.def name. */
#ifndef CLI_PARTS_COLLECTED_H
#define CLI_PARTS_COLLECTED_H

#include "analyse/decode/collected.h"
#include "analyse/link/activities.h"
#include "analyse/report/collected.h"
#include "export/perf_files.h"
#include "schemas/view.h"

extern const struct csv_view SPANS_CSV[], METRICS_CSV[], NETWORK_CSV[], MEMORY_BANDWIDTH_CSV[], NPU_MEMORY_CSV[],
    HOST_USAGE_CSV[], HOT_FUNCTIONS_CSV[];

#endif
