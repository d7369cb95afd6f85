/*
 * Compares the steps of two sets of captures. A step's sample is the mean over the set, and each figure is the median
 * of the samples. Medians do not add up, so every list ends with the remainder that makes it do so.
 * docs/trace-and-diff.md has the definitions. The budget owns everything.
 */
#ifndef DIFF_COMPARISON_H
#define DIFF_COMPARISON_H

#include "analyse/model/profile.h"

/* What comparison_measure reads. */
#define COMPARED_TABLES "step_account step_time_by_name pipe_time memory_peak"

enum run_side { RUN_BASE, RUN_NEW, RUN_SIDES };

struct step_outline {
    enum step_class class;
    uint32_t tokens; /* 0 if nothing tells */
    double compute_ms, total_ms;
};

/* Only steps of one class and of like size are compared. */
struct step_kind {
    enum step_class class;
    uint32_t least_tokens, most_tokens;
};

/* What one capture spent in each of its accounted steps, of which it may have none. */
struct capture_costs {
    int64_t *numbers;              /* of each row of step_account */
    struct step_outline *outlines; /* the same */
    struct cost_sample *samples;
    size_t step_count, sample_count;
    int64_t peak_bytes; /* the most that the framework had allocated on a device, or NO_INTEGER */
    unsigned knows;     /* the bit 1 << kind for each enum cost_kind that says more than "unknown" */
    bool is_on_gpu;
};

/* At least one capture, each with a step. Only the steps of `kind` count, of which there is one at least. */
struct cost_set {
    const struct capture_costs **items;
    size_t count;
    struct step_kind kind;
};

struct comparison {
    struct memory *memory;
    struct byte_map items; /* what any capture spent time on */
};

struct comparison comparison_empty(struct memory *memory);
struct capture_costs comparison_measure(struct comparison *comparison, const struct profile *profile);

/*
 * Sets the members across_platforms, step, memory, parts, classes, kernels, operators, modules, shapes and host, and
 * tells how many steps of each set count.
 */
void comparison_describe(const struct comparison *comparison, const struct cost_set sets[RUN_SIDES], json_t *result,
                         size_t steps[RUN_SIDES]);

#endif
