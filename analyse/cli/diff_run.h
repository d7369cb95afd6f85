/* One of the two runs that diff compares: its captures, each read once, and the jobs that they make. */
#ifndef CLI_DIFF_RUN_H
#define CLI_DIFF_RUN_H

#include "analyse/cli/verb.h"
#include "analyse/diff/pairing.h"

/* The budget owns it, but for what diff_run_close releases. */
struct diff_run {
    struct verb_input input;
    struct capture_costs *costs; /* by job_rank.capture */
    json_t *settings;            /* the same: an object for each capture */
    struct jobs jobs;
    struct run_jobs with_steps;
};

/* After verb_input_find. Fails unless a capture has a step to compare. */
bool diff_run_read(struct diff_run *run, struct comparison *comparison, struct error *error);
void diff_run_close(struct diff_run *run);

/*
 * Such as "level Level0 -> Level1", or "". A setting that only one capture has recorded is not compared, and between a
 * GPU and an NPU, neither is what differs of course.
 */
const char *changed_settings(struct memory *memory, json_t *base, const json_t *new);

#endif
