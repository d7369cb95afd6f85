/* The meaning of the small integers in tables/results/page.def. The report's script knows them by their names. */
#ifndef SCHEMAS_PAGE_H
#define SCHEMAS_PAGE_H

#include "schemas/enumerations.h"

/* Why a step is drawn. */
enum step_choice {
    CHOSEN_AS_TYPICAL,
    CHOSEN_AS_SLOWEST,
    CHOSEN_AS_BOTH,
    CHOSEN_AS_LEFT_OUT, /* it is slower than all that count, but left out of the means */
    CHOSEN_AS_REPLAYED, /* the critical path goes through no typical step, but through this one */
};
#define STEP_CHOICES                                               \
    ((const struct enumerator[]){{CHOSEN_AS_TYPICAL, "typical"},   \
                                 {CHOSEN_AS_SLOWEST, "slowest"},   \
                                 {CHOSEN_AS_BOTH, "both"},         \
                                 {CHOSEN_AS_LEFT_OUT, "left_out"}, \
                                 {CHOSEN_AS_REPLAYED, "replayed"}, \
                                 {0}})

enum slice_kind {
    SLICE_PYTHON,
    SLICE_GC,
    SLICE_MARKER,
    SLICE_OPERATOR,
    SLICE_CALL,
    SLICE_KERNEL,
    SLICE_COPY,
    SLICE_COLLECTIVE,
    SLICE_PART,
};
#define SLICE_KINDS                                                \
    ((const struct enumerator[]){{SLICE_PYTHON, "python"},         \
                                 {SLICE_GC, "gc"},                 \
                                 {SLICE_MARKER, "marker"},         \
                                 {SLICE_OPERATOR, "operator"},     \
                                 {SLICE_CALL, "call"},             \
                                 {SLICE_KERNEL, "kernel"},         \
                                 {SLICE_COPY, "copy"},             \
                                 {SLICE_COLLECTIVE, "collective"}, \
                                 {SLICE_PART, "part"},             \
                                 {0}})

#endif
