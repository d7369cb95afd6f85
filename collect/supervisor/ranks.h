/* Slurm and MPI number tasks, and every process that a task starts inherits its number. */
#ifndef COLLECT_SUPERVISOR_RANKS_H
#define COLLECT_SUPERVISOR_RANKS_H

#include "collect/supervisor/census.h"

/* Takes such a rank out of the session's manifests where two workers had it at the same time, and says so. */
void ranks_drop_shared(const struct census *census);

#endif
