/* One run: starts the job, samples the host beside it, and ends as the job does. */
#ifndef COLLECT_SUPERVISOR_SUPERVISOR_H
#define COLLECT_SUPERVISOR_SUPERVISOR_H

#include "collect/supervisor/job.h"

/* Once in a process. Returns the exit status, or dies of the signal that the job died of. */
int supervisor_run(struct options *options, struct job *job);

#endif
