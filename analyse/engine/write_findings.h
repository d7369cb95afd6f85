/* What a run does once with all its jobs: the findings and the report. A shard leaves that to the merge. */
#ifndef ENGINE_WRITE_FINDINGS_H
#define ENGINE_WRITE_FINDINGS_H

#include "analyse/engine/capture_list.h"
#include "analyse/model/findings.h"

struct conclusion {
    struct memory *memory;
    const struct run_options *options;
    const struct capture_runs *runs;
    const struct jobs *jobs; /* none if every capture failed, or if --only left out the summaries */
    const char *folder;      /* takes the report: OUT, or else DIR */
    /* What --json prints, to add to. It has "captures", in step with job_rank.capture, "missing_ranks", "jobs" and
     * "kept". */
    json_t *summary;
    struct staging **unfinished; /* set it meanwhile to what must be closed if memory runs out */
};

/* One for each job. */
struct diagnosis *diagnose_jobs(const struct conclusion *conclusion);
bool write_findings(const struct conclusion *conclusion, const struct diagnosis *diagnoses, struct error *error);
/* Adds to the summary what a guard has kept. */
void tell_of_kept(const struct conclusion *conclusion, const struct guard *guard);

#endif
