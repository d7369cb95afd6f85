/* What the terminal says about jobs. */
#ifndef EXPORT_TERMINAL_JOBS_TEXT_H
#define EXPORT_TERMINAL_JOBS_TEXT_H

#include "analyse/model/job.h"

#include <stdio.h>

/* Where the cluster results are, the clocks that differ, and the collectives without a match. */
void print_jobs(struct memory *memory, FILE *out, const struct jobs *jobs, const char *folder);

#endif
