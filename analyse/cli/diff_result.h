/* The answer of diff, as --json prints it. docs/trace-and-diff.md describes it. */
#ifndef CLI_DIFF_RESULT_H
#define CLI_DIFF_RESULT_H

#include "analyse/cli/diff_run.h"

#define DIFF_SCHEMA 1

struct diff_limit {
    const char *text; /* NULL without --fail-above */
    double value;
    bool is_ms;
};

/* The caller owns the result. NULL if nothing can be paired, or not in one way only. */
json_t *compare_runs(const struct comparison *comparison, const struct diff_run runs[RUN_SIDES],
                     const struct diff_limit *limit, struct error *error);

#endif
