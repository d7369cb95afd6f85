/* What the --json summary and the terminal say about jobs. */
#ifndef ENGINE_JOB_STATUS_H
#define ENGINE_JOB_STATUS_H

#include "analyse/model/job.h"

#include <stdio.h>

/* Sets "jobs" and "missing_ranks", and "job" in each entry of "captures". `folder` takes the report. */
void add_job_statuses(struct memory *memory, const struct jobs *jobs, const char *folder, json_t *summary);

/* Where the cluster results are, the clocks that differ, and the collectives without a match. */
void print_jobs(struct memory *memory, FILE *out, const struct jobs *jobs, const char *folder);

#endif
