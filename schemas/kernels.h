/* The meaning of the small integers in tables/results/kernels.def. docs/kernels.md has the rules behind them. */
#ifndef SCHEMAS_KERNELS_H
#define SCHEMAS_KERNELS_H

#include "schemas/enumerations.h"

enum work_phase { PHASE_OTHER, PHASE_FORWARD, PHASE_BACKWARD, PHASE_RECOMPUTATION, PHASE_OPTIMIZER, PHASE_COUNT };

/* What a matrix unit multiplies. Each has a roof of its own. */
enum precision {
    PRECISION_UNKNOWN,
    PRECISION_16_BITS, /* FP16 or BF16 */
    PRECISION_FP32,
    PRECISION_HF32,
    PRECISION_INT8,
    PRECISION_INT4,
    PRECISION_COUNT,
};

/* How a kernel's FLOPs are known. */
enum count_source {
    COUNT_NONE,
    COUNT_SHAPES,   /* from its own shapes or its operator's */
    COUNT_ESTIMATE, /* the same, but the shapes hide padding, a mask's pattern or how many rows are in use */
    COUNT_MARK,     /* from a range of the domain mfu_flops, or from PyTorch's own count */
};

enum pipe { PIPE_NONE, PIPE_MAC, PIPE_VEC, PIPE_SCALAR, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIXPIPE, PIPE_COUNT };

enum bound { BOUND_UNKNOWN, BOUND_COMPUTE, BOUND_MEMORY, BOUND_LATENCY, BOUND_COUNT };

enum grouping { BY_TYPE, BY_NAME, BY_SHAPE, BY_MODULE, BY_PHASE, BY_LAYER, GROUPING_COUNT };

/* Where a figure of a roof comes from. */
enum roof_source {
    ROOF_UNKNOWN,
    ROOF_RECORDED, /* the capture states it */
    ROOF_COUNTERS, /* it follows from the kernels' cycles and times */
    ROOF_ASSUMED,
    ROOF_OPTION,
};

/* The row of kernel_use that stands for those beyond the largest. */
#define ALL_OTHERS "(all others)"

/* In the order of their values. */
extern const struct enumerator PHASES[], PRECISIONS[], COUNT_SOURCES[], PIPES[], BOUNDS[], GROUPINGS[], ROOF_SOURCES[];

#endif
