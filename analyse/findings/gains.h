/*
 * What each finding would gain. A finder names the causes of its findings as changes, and the job is replayed with
 * them. A finding without a cause, or of a job without a reliable replay, keeps the gain that its finder gave it, as a
 * bound.
 */
#ifndef FINDINGS_GAINS_H
#define FINDINGS_GAINS_H

#include "analyse/model/findings.h"

/* Before the finders: joins the ranks' graphs, and sets diagnosis->path. */
void prepare_gains(struct diagnosis *diagnosis);
/* Behind them, and before the findings are sorted: sets their gains, and diagnosis->remaining_ms. */
void replay_gains(struct diagnosis *diagnosis);

/* `row` is of diagnosis->findings. It may have any number of causes. */
void add_cause(struct diagnosis *diagnosis, row_id row, struct change change);

/* The ranks that a late one is held against. It is among them. */
struct comparable_ranks {
    const struct rank_means *const *items;
    size_t count;
    bool do_same_work;
};

/* Adds the causes that make a rank's host as fast as theirs, place by place. `stall` is its idle_location or NO_ROW. */
void add_slow_host_causes(struct diagnosis *diagnosis, row_id row, const struct rank_means *rank,
                          struct comparable_ranks others, row_id stall);

#endif
