/*
 * What the finders share. A finder adds rows of figures to diagnosis.findings, and writes no sentence. find.c runs them
 * in an order in which each can leave out what those before it explain.
 */
#ifndef FINDINGS_FINDER_H
#define FINDINGS_FINDER_H

#include "analyse/model/findings.h"

/* Of each kind that names a culprit, at most this many are reported. */
#define MOST_CULPRITS 8
/* The bits of the idle stages that the host answers for. */
#define HOST_STAGES (1U << STAGE_HOST | 1U << STAGE_QUEUE | 1U << STAGE_LAUNCH)

void find_uneven_load(struct diagnosis *diagnosis);
void find_slow_kernels(struct diagnosis *diagnosis);
void find_slow_links(struct diagnosis *diagnosis);
void find_late_start(struct diagnosis *diagnosis);
void find_late_profiled_ranks(struct diagnosis *diagnosis);
void find_late_unprofiled_ranks(struct diagnosis *diagnosis);
void find_rank_costs(struct diagnosis *diagnosis);
/* Runs after the verdict, which is of a step. Its findings are measured on no account. */
void find_server_costs(struct diagnosis *diagnosis);

/* A finding that takes `ms` from a step of `measured_on`, and names `subject`, which may be NULL. */
struct finding_row finding_of(const struct diagnosis *diagnosis, enum finding_kind kind, double ms,
                              const struct rank_means *measured_on, const struct rank_means *subject);
/* The `ms` of the costliest finding of a kind; negative if there is none. */
double costliest_ms(const struct diagnosis *diagnosis, enum finding_kind kind);

/* Whether the shapes of a row of kernel_group are known. */
bool has_shapes(const struct diagnosis *diagnosis, string_id shapes);
/* The global rank of a member of one of the rank's groups, or NO_RANK. `listed` is what the metadata says. */
int64_t peer_rank(const struct diagnosis *diagnosis, const struct rank_means *rank, string_id group, uint32_t member,
                  int64_t listed);

#endif
