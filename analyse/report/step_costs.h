/* The pass that fills the table step_cost. */
#ifndef REPORT_STEP_COSTS_H
#define REPORT_STEP_COSTS_H

#include "analyse/report/report.h"

/* Each of the first three divides a step's compute time; the last is host time, and divides nothing. */
enum cost_kind { COST_KERNEL, COST_OPERATOR, COST_SHAPE, COST_HOST, COST_KIND_COUNT };

reporter report_step_costs;

#endif
