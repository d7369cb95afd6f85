/* The PMU metrics: how each is made from the counters of its group. */
#ifndef SCHEMAS_METRICS_H
#define SCHEMAS_METRICS_H

#include <stdint.h>

/* Chips whose counters mean the same. */
enum pmu_family { PMU_910A = 1, PMU_310P = 2, PMU_910B = 4, PMU_310B = 8, PMU_950 = 16 };

/* S is the weighted sum of the counters, and C the cycles. */
enum formula {
    FORMULA_RATIO,     /* S / C */
    FORMULA_TIME,      /* that times the task's core time */
    FORMULA_QUOTIENT,  /* the first counter over the second */
    FORMULA_SUM,       /* S */
    FORMULA_KB,        /* S */
    FORMULA_BANDWIDTH, /* S bits in C cycles at the nominal frequency, in GB/s */
};

/* How the CSV withholds a metric: by side on chips with two, and as N/A on a chip that cannot count it. */
enum hiding { SHOWN_ON_BOTH = 0, HIDDEN_ON_CUBE = 1, HIDDEN_ON_VECTOR = 2, BLANK_ON_310B = 4 };

#define MOST_TERMS 5

struct metric_term {
    uint32_t event;
    double weight; /* 0 ends the list */
};

struct metric_definition {
    const char *group; /* NULL ends the list */
    unsigned families;
    const char *name;
    enum formula formula;
    unsigned hidden; /* enum hiding */
    struct metric_term terms[MOST_TERMS];
};

/* In the order of the columns. */
extern const struct metric_definition METRICS[];

#endif
