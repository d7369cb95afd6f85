/* From the digests of captures to jobs. */
#ifndef JOB_JOBS_H
#define JOB_JOBS_H

#include "analyse/model/job.h"

/*
 * Takes captures with their rank, capture, relative and output set, and with their profile unless they are absent.
 * The jobs get copies of them. `wanted` is the filter that chose the ranks; those that it left out have no profile.
 */
struct jobs make_jobs(struct memory *memory, struct job_rank *captures, size_t count, const struct ranges *wanted);

/* The stages of make_jobs, in order. */

/* Gives captures the same `host` if they ran on one machine, whatever it is called. */
void number_machines(struct memory *memory, struct job_rank *captures, size_t count);
/* Sets each job's ranks, absences, folder and name. */
struct jobs sort_into_jobs(struct memory *memory, const struct job_rank *captures, size_t count);
/* Sets the matches and the hosts' clocks. */
void match_collectives(struct job *job);

/* One collective's end on two hosts, each by its own clock. */
struct clock_sample {
    uint32_t hosts[2];
    int64_t ends[2];
};

/* Sets every host's clock from samples, of which a minority may be wrong. */
void fit_clocks(struct job *job, const struct clock_sample *samples, size_t count);

#endif
