/*
 * Decides what of two runs is compared with what: job with job, and within a job, pipeline stage with pipeline stage.
 * It never guesses between jobs that nothing tells apart. The budget owns the result.
 */
#ifndef DIFF_PAIRING_H
#define DIFF_PAIRING_H

#include "analyse/base/error.h"
#include "analyse/diff/comparison.h"
#include "analyse/model/job.h"

/* The jobs of one run that have steps to compare. */
struct run_jobs {
    const struct job **items;
    size_t count;
    const char *root; /* the deepest folder that holds all the run's captures, below the searched one; may be "" */
};

/* A job without a partner has NULL beside it. */
struct job_pair {
    const struct job *of[RUN_SIDES];
};

struct job_pairs {
    struct job_pair *items;
    size_t count;
};

/* Every job is in one pair. Fails, naming the jobs, if there is more than one way to pair them. */
bool pair_jobs(struct memory *memory, const struct run_jobs runs[RUN_SIDES], struct job_pairs *pairs,
               struct error *error);

#endif
