/* What the --json summary says about jobs. */
#ifndef ENGINE_JOB_STATUS_H
#define ENGINE_JOB_STATUS_H

#include "analyse/model/job.h"

/* Sets "jobs" and "missing_ranks", and "job" in each entry of "captures". `folder` takes the report. */
void add_job_statuses(struct memory *memory, const struct jobs *jobs, const char *folder, json_t *summary);

#endif
