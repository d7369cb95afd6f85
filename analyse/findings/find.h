/* Makes findings from the saved tables of a job's ranks. docs/findings.md has the rules and their thresholds. */
#ifndef FINDINGS_FIND_H
#define FINDINGS_FIND_H

#include "analyse/model/findings.h"

struct diagnosis diagnose(const struct job *job);
/* The findings alone, added to an empty table. */
void list_findings(const struct job *job, struct finding_table *findings);

/* What follows is shared by the finders. They run in this order, as each leaves out what those before it explain. */

void find_uneven_load(struct diagnosis *diagnosis);
void find_slow_kernels(struct diagnosis *diagnosis);
void find_slow_links(struct diagnosis *diagnosis);
void find_late_start(struct diagnosis *diagnosis);
void find_late_ranks(struct diagnosis *diagnosis);
void find_rank_costs(struct diagnosis *diagnosis);
/* Sets everything that is said about the sorted findings: verdict, data, limits, fine and featured. */
void write_verdict(struct diagnosis *diagnosis);
/* Its part about damage, filters and steps that were left out. Returns what the verdict begins with. */
const char *state_cautions(struct diagnosis *diagnosis);
void remark(struct remarks *remarks, const char *text);

/* Of each kind that names a culprit, at most this many are reported. */
#define MOST_CULPRITS 8

/* A finding that takes `ms` from a step of `measured_on`, and names `subject`, which may be NULL. */
struct finding_row finding_of(const struct diagnosis *diagnosis, const char *kind, double ms,
                              const struct rank_means *measured_on, const struct rank_means *subject);
/* Formats into the job's pool. */
#define SAY(diagnosis, ...) strings_printf((diagnosis)->job->strings, __VA_ARGS__)
#define PHRASE(diagnosis, ...) finding_text(diagnosis, SAY(diagnosis, __VA_ARGS__))
/* "rank 5", or "this process". */
const char *name_rank(const struct diagnosis *diagnosis, int64_t rank);
/* With enough decimals to show a small time. */
const char *name_ms(const struct diagnosis *diagnosis, double ms);
/* " a step", or nothing without step marks. */
const char *per_step(const struct rank_means *rank);
/* Ascending numbers as "0,2-7". */
const char *name_ranges(const struct diagnosis *diagnosis, const int64_t *numbers, size_t count);
/* Whether the shapes of a row of kernel_group are known. */
bool has_shapes(const struct diagnosis *diagnosis, string_id shapes);
/* A row of idle_location, with its operator. */
const char *name_place(const struct diagnosis *diagnosis, const struct rank_means *rank, row_id place);

/* The global rank of a member of one of the rank's groups, or NO_RANK. `listed` is what the metadata says. */
int64_t peer_rank(const struct diagnosis *diagnosis, const struct rank_means *rank, string_id group, uint32_t member,
                  int64_t listed);
/* The place in diagnosis.ranks of its main account, or NO_INDEX. */
uint32_t index_of_rank(const struct diagnosis *diagnosis, int64_t rank);

#endif
