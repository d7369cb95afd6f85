/* Holds the comparison of a pair of runs, as comparison.h describes it, against the limits that options set. */
#ifndef DIFF_LIMITS_H
#define DIFF_LIMITS_H

#include "analyse/base/error.h"
#include "analyse/base/memory.h"

#include <jansson.h>

enum limit_kind { LIMIT_STEP, LIMIT_KERNEL, LIMIT_MEMORY };

struct diff_limit {
    enum limit_kind kind;
    const char *text;   /* as it was typed; NULL if it was not */
    const char *kernel; /* of LIMIT_KERNEL */
    double value;       /* in percent, or else in ms or bytes */
    bool is_percent;
};

/*
 * Takes a limit on a kernel or on memory. Marks each of `pairs` that exceeds it as failed, and adds a sentence on that
 * to `failures`. It is an error if no pair has the figure in both runs, since the limit would then always hold.
 */
bool apply_limit(struct memory *memory, const struct diff_limit *limit, json_t *pairs, json_t *failures,
                 struct error *error);

#endif
