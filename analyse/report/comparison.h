/*
 * Compares the steps of two runs. A step's sample is the mean over the ranks that have that step, and each figure is
 * the median of the samples. Medians do not add up, so every list ends with the remainder that makes it do so.
 * docs/trace-and-diff.md has the definitions. The budget owns everything.
 */
#ifndef REPORT_COMPARISON_H
#define REPORT_COMPARISON_H

#include "analyse/model/profile.h"

/* What comparison_add reads. */
#define COMPARED_TABLES "step_account step_cost"

enum run_side { RUN_BASE, RUN_NEW, RUN_SIDES };

struct compared_run {
    struct key_map steps;  /* by number: the place in `step_ranks` */
    uint32_t *step_ranks;  /* how many captures have it */
    struct key_map places; /* by item and step: the place in `samples` */
    struct cost_sample *samples;
    size_t step_capacity, sample_capacity;
    bool has_shapes, has_operators;
};

struct comparison {
    struct memory *memory;
    struct byte_map items; /* what either run spent time on */
    struct compared_run runs[RUN_SIDES];
};

struct comparison comparison_empty(struct memory *memory);
void comparison_add(struct comparison *comparison, enum run_side side, const struct profile *profile);

/* Sets the members step, parts, kernels, operators, shapes and host. Both runs have a step. */
void comparison_describe(const struct comparison *comparison, json_t *result);

#endif
