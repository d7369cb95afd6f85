/* The summaries of the hardware samplers, and the results that only msprof's layout has. */
#ifndef REPORT_SAMPLERS_H
#define REPORT_SAMPLERS_H

#include "analyse/report/report.h"

reporter report_samplers, report_collective_statistics, report_marker_spans;

#endif
