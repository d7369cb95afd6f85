/* The answer of diff, as --json prints it. docs/trace-and-diff.md describes it. */
#ifndef CLI_DIFF_RESULT_H
#define CLI_DIFF_RESULT_H

#include "analyse/cli/diff_run.h"
#include "analyse/diff/limits.h"

#define DIFF_SCHEMA 1

struct diff_limits {
    struct diff_limit step; /* its text is NULL without --fail-above */
    struct diff_limit *others;
    size_t other_count;
};

/* The caller owns the result. NULL if nothing can be paired, or not in one way only, or a limit cannot be judged. */
json_t *compare_runs(const struct comparison *comparison, const struct diff_run runs[RUN_SIDES],
                     const struct diff_limits *limits, struct error *error);

#endif
