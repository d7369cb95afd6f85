/* Reads the summaries of captures, and makes jobs of them. The budget owns the result. */
#ifndef CLI_GATHER_H
#define CLI_GATHER_H

#include "analyse/cli/survey.h"
#include "analyse/model/job.h"

/*
 * From the summaries that a run has left. A capture whose summary cannot be read has failed.
 * `checksums` gets one for each capture, which changes with its summary.
 */
struct jobs read_jobs(struct memory *memory, const struct settings *settings, const struct capture_runs *runs,
                      uint32_t *checksums);

/*
 * The jobs of the sites that --ranks leaves, without writing anything: what has no current summary is analysed in
 * this process, as far as the summary needs. Fails if one of them cannot be read.
 */
bool gather_jobs(struct memory *memory, const struct settings *settings, const struct sites *sites, struct jobs *jobs,
                 struct error *error);

#endif
