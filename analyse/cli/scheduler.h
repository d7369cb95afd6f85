/* Runs captures in processes of their own, within the run's totals, so that one that fails costs only itself. */
#ifndef CLI_SCHEDULER_H
#define CLI_SCHEDULER_H

#include "analyse/cli/rank.h"

struct capture_job {
    const struct site *site;
    uint64_t raw_bytes;
    int64_t rank;
    enum { JOB_PENDING, JOB_UP_TO_DATE, JOB_ANALYSED, JOB_FAILED } state;
    const char *error; /* if it failed */
};

/* Runs the pending ones, the largest first. */
void schedule_captures(struct memory *memory, const struct settings *settings, struct capture_job *jobs, size_t count);

#endif
