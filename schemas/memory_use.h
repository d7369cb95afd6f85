/* The meaning of the small integers in tables/results/memory.def. docs/memory.md has the definitions. */
#ifndef SCHEMAS_MEMORY_USE_H
#define SCHEMAS_MEMORY_USE_H

#include "schemas/enumerations.h"

/* In the order of their columns in memory_slice. */
enum memory_category {
    HELD_OLDER,
    HELD_PARAMETERS,
    HELD_OPTIMIZER_STATE,
    HELD_GRADIENTS,
    HELD_ACTIVATIONS,
    HELD_TEMPORARIES,
    HELD_OTHER,
    MEMORY_CATEGORY_COUNT
};

/* What the rows of peak_share have in common. Each of the first four sums to the peak. */
enum share_kind {
    SHARE_CATEGORY,
    SHARE_OPERATOR,
    SHARE_LINE,
    SHARE_MODULE,
    SHARE_OLDER, /* sums to what is older than the capture */
    SHARE_CANN,  /* sums to what CANN holds */
    SHARE_KIND_COUNT
};

/* Whether leaks were sought, or why not. */
enum leak_check { LEAKS_SOUGHT, LEAKS_NEED_STEPS, LEAKS_NEED_BLOCKS };

/* A leak shows in at least so many steps. */
#define LEAK_STEPS 3
/* The rows of each device in memory_slice. */
#define MEMORY_SLICES 200

/* In the order of their values. */
extern const struct enumerator MEMORY_CATEGORIES[], SHARE_KINDS[], LEAK_CHECKS[];

#endif
