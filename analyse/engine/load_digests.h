/* Reads the digests of captures, and makes jobs of them. The budget owns the result. */
#ifndef ENGINE_LOAD_DIGESTS_H
#define ENGINE_LOAD_DIGESTS_H

#include "analyse/engine/capture_list.h"
#include "analyse/model/job.h"

/*
 * Reads back what a run has left of each capture, and makes jobs unless it is a shard or has no digests. A capture
 * whose results cannot be read, or are another run's, has failed.
 */
struct jobs read_results(struct memory *memory, const struct run_options *options, const struct capture_runs *runs);
/* Adds those of the job's ranks to a provenance. */
void add_sources(json_t *provenance, const struct job *job, const struct capture_runs *runs);

/*
 * The jobs of the locations that --ranks leaves, without writing anything: what has no current digest is analysed in
 * this process, as far as the digest needs. One that cannot be opened is absent from its job. Unless
 * `described` is NULL, each capture is added to it, as describe_reading gives it.
 */
bool load_jobs(struct memory *memory, const struct run_options *options, const struct capture_locations *locations,
               struct jobs *jobs, json_t *described, struct error *error);

/* Its path, rank, status, and problems or error. `cause` is NULL if it was read. */
json_t *describe_reading(const struct capture *capture, const char *cause);

#endif
